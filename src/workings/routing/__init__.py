"""Routers, by the names that recipes use. Each offers a menu, and `decide` settles a choice."""

from workings.routing.choosing import decide, offer
from workings.routing.fixed import fixed
from workings.routing.graph import graph
from workings.routing.protocol import FINISH, Junction, Menu, Router
from workings.routing.runtime import runtime

__all__ = ["FINISH", "ROUTERS", "Junction", "Menu", "Router", "decide", "offer"]

ROUTERS: dict[str, Router] = {"fixed": fixed, "graph": graph, "runtime": runtime}
