"""What tokens cost: by the user's tariff, else by a price list, else unknown."""

from contextlib import suppress
from dataclasses import dataclass

from workings.core.budget import Usage
from workings.core.settings import Tariff
from workings.metering.tokens import Tokens

# Claude Code's own prices for the models that it chooses and genai-prices does not list.
_UNLISTED = {
    "claude-opus-5-6": {"input": 4.0, "output": 20.0, "cached": 0.2, "cache_write": 5.0},
    "claude-sonnet-5-6": {"input": 2.0, "output": 10.0, "cached": 0.1, "cache_write": 2.5},
}


@dataclass(frozen=True)
class Prices:
    """`url` is the provider's address, since resellers have prices of their own."""

    tariff: Tariff | None = None
    url: str | None = None

    def knows(self, model: str | None) -> bool:
        return self.usage(Tokens(input=1), model).cost_usd is not None

    def usage(self, tokens: Tokens, model: str | None) -> Usage:
        """One call, priced. No real call has no tokens, so the cost of such a one is unknown."""
        return Usage(
            input_tokens=tokens.input + tokens.written,
            cached_tokens=tokens.cached,
            output_tokens=tokens.output,
            cost_usd=self._cost(tokens, model) if tokens else None,
        )

    def _cost(self, tokens: Tokens, model: str | None) -> float | None:
        if self.tariff:
            return _by_tariff(tokens, self.tariff)
        if not model:
            return None
        if (listed := _by_list(tokens, model, self.url)) is not None or model not in _UNLISTED:
            return listed
        tariff = Tariff(**_UNLISTED[model])
        surcharge = tokens.written_for_an_hour * 0.75 * tariff.input / 1e6
        return round(_by_tariff(tokens, tariff) + surcharge, 10)


def _by_tariff(tokens: Tokens, tariff: Tariff) -> float:
    cached = tariff.input if tariff.cached is None else tariff.cached
    written = tariff.input if tariff.cache_write is None else tariff.cache_write
    read = tokens.input * tariff.input + tokens.cached * cached + tokens.written * written
    return round((read + tokens.output * tariff.output) / 1e6, 10)


def _by_list(tokens: Tokens, model: str, url: str | None) -> float | None:
    import genai_prices

    usage = genai_prices.Usage(
        input_tokens=tokens.input + tokens.cached + tokens.written,
        cache_read_tokens=tokens.cached,
        cache_write_tokens=tokens.written,
        cache_write_1h_tokens=min(tokens.written_for_an_hour, tokens.written),
        output_tokens=tokens.output,
    )
    # An unknown address is taken for a gateway to the model's maker, unless the name has a tag:
    # the list would price a local `deepseek-r1:8b` as DeepSeek's hosted model.
    addresses: list[str | None] = [url] if url else []
    if ":" not in model:
        addresses.append(None)
    for address in addresses:
        with suppress(LookupError, ValueError):
            price = genai_prices.calc_price(usage, model, provider_api_url=address)
            return round(float(price.total_price), 10)
    return None
