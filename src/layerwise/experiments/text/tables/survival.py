"""Which texts a classifier withstands under each protocol."""

lazy import pandas as pd

from layerwise.report.masking import COMMON, flag
from layerwise.settings.base import Protocol
lazy from layerwise.data.prepare.labels import is_near_chance
lazy from layerwise.report.intervals import Estimate, paired_points, percent

AUTHORS_SEARCH = "published"
"""The component of an attack's records that alone makes up the published protocol."""


class Survival:
    """From each attack's per-example records, for one trained model."""

    def __init__(self, records: dict[str, pd.DataFrame]) -> None:
        self.clean = next(iter(records.values())).drop_duplicates("row_id").set_index("row_id")
        self.held = {
            name: self._table(rows, rows["outcome"] == "held") for name, rows in records.items()
        }
        self.unclaimed = {
            name: self._table(rows, rows["clean_correct"] & ~rows["claimed"])[AUTHORS_SEARCH]
            for name, rows in records.items()
        }

    def _table(self, rows: pd.DataFrame, values: pd.Series) -> pd.DataFrame:
        table = rows.assign(value=values).pivot(index="row_id", columns="component", values="value")
        return table.loc[self.clean.index]

    def under(self, attack: str, protocol: Protocol) -> pd.Series:
        """Audited, a text must survive every component."""
        return self.unclaimed[attack] if protocol == "published" else self.held[attack].all(axis=1)

    def on_average(self, protocol: Protocol) -> pd.Series:
        return pd.concat([self.under(attack, protocol) for attack in self.held], axis=1).mean(
            axis=1
        )

    def examples(self, protocol: Protocol) -> dict[str, pd.Series]:
        return {"clean_acc": self.clean["clean_correct"], "aua_mean": self.on_average(protocol)}

    def metrics(self, protocol: Protocol) -> dict[str, Estimate]:
        correct = self.clean["clean_correct"]
        metrics = {"clean_acc": percent(correct)}
        for attack in self.held:
            metrics[f"aua_{attack}"] = percent(self.under(attack, protocol))
            metrics[f"success_rate_{attack}"] = percent(~self.under(attack, protocol)[correct])
        metrics["aua_mean"] = percent(self.on_average(protocol))
        return metrics | (self._diagnosis() if protocol == "audited" else {})

    def _diagnosis(self) -> dict[str, Estimate]:
        clean, n = self.clean, len(self.clean)
        metrics = {
            f"aua_{attack}_{component}_only": percent(held[component])
            for attack, held in self.held.items()
            for component in held.columns.drop(AUTHORS_SEARCH)
        }

        def published_search_trails(component: str) -> bool:
            compared = {name: held for name, held in self.held.items() if component in held}
            leads = [
                paired_points(self.unclaimed[name], held[component])
                for name, held in compared.items()
            ]
            return any(lead.value >= COMMON and lead.low > 0 for lead in leads)

        saturated = percent(clean["saturated"])
        return metrics | {
            "median_margin": Estimate(float(clean["margin"].median()), n=n),
            "saturated_share": saturated,
            "truncated_share": percent(clean["truncated"]),
            "flag_saturated": flag(saturated.value >= COMMON, n),
            "flag_stalled_search": flag(published_search_trails("margin"), n),
            "flag_black_box_wins": flag(published_search_trails("transfer"), n),
            "flag_near_chance": flag(is_near_chance(clean), n),
        }
