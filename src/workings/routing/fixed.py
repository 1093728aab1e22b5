"""The fixed router: the recipe's own order, and no choice."""

from workings.routing.protocol import FINISH, Junction, Menu


def fixed(at: Junction) -> Menu:
    following = next(iter(at.capability.next), FINISH)
    return Menu(default=FINISH if at.is_worn(following) else following)
