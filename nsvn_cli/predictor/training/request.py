"""What `nsvn train` is asked for, which a model records so that it can be asked for again."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from nsvn_cli.errors import NSVNError, at
from nsvn_cli.models.fitting.growth import Progress
from nsvn_cli.models.fitting.recipe import Recipe
from nsvn_cli.predictor.predictor import Predictor
from nsvn_cli.predictor.training.assess import Announce, assess, assess_on, chosen_threshold
from nsvn_cli.predictor.training.fit import SETTINGS, Training, described, learn_encoder
from nsvn_cli.settings import require_count
from nsvn_cli.tables.encoder import Encoder
from nsvn_cli.tables.load import read_dataset, read_like
from nsvn_cli.tables.raw import ReadOptions
from nsvn_cli.tables.roles import Roles
from nsvn_cli.tables.table import Dataset, column_name

#: The reader's options that belong to the data, rather than to one file of it.
LASTING = ("missing", "decimal", "dayfirst")


@dataclass(frozen=True)
class Request:
    options: ReadOptions
    roles: Roles
    settings: dict[str, Any]  # the model's, and the seed
    only: list[str] = field(default_factory=list)  # the inputs, if they are fixed

    def like(self, model: Predictor, stored: ReadOptions) -> Self:
        """What is left open is as it was for `model`, whose `stored` options have been checked."""
        old, target = model.card.settings if model.card else {}, model.schema.target
        assert target
        kinds: dict[str, Any] = {column.name: column.kind for column in model.encoder.columns}
        lasting = {k: getattr(stored, k) for k in LASTING if getattr(self.options, k) in (None, [])}
        options = replace(
            self.options, **lasting, columns=kinds | self.options.columns,
            target=self.options.target or target.name or None,
            task=self.options.task or ("regression" if model.classes is None else "classification"),
        )  # fmt: skip
        roles = Roles(
            **{k: own or (str(old[k]) if k in old else None) for k, own in vars(self.roles).items()}
        )
        settings = {k: old[k] for k in (*SETTINGS, "seed") if k in old} | self.settings
        return replace(
            self,
            options=options,
            roles=roles,
            settings=settings,
            only=[*kinds, *filter(None, [roles.time])],
        )

    def read(self, data: Path) -> Dataset:
        if self.options.task == "novelty":
            raise NSVNError(
                "train makes classifiers and regressors: detect novelty with `nsvn run`"
            )
        with at(data):
            dataset = read_dataset(data, self.roles.reading(self.options), only=self.only or None)
            dataset.require_learnable_target()
            return self.roles.assigned(dataset)

    def train(
        self,
        dataset: Dataset,
        test: tuple[Path, str] | None,
        announce: Announce,
        progress: Progress,
    ) -> tuple[Predictor, tuple[str, ...]]:
        """The model, measured on the `test` file of that name or on held-out rows; and any
        notes."""
        names, settings = dataset.schema.names, dict(self.settings)
        if seed := settings.pop("seed", 0) or 0:
            require_count("seed", seed, 2**32 - 1)
        roles, forced = (
            self.roles.named(names),
            {column_name(key, names) for key in self.options.columns},
        )

        def encode(rows: Dataset, recipe: Recipe) -> Encoder:
            rows = rows.without({roles.time} - forced) if self.only and roles.time else rows  # type: ignore[arg-type]
            return learn_encoder(rows, recipe, len(dataset), forced=forced, select=not self.only)

        training = replace(Training.of(settings, dataset, seed, encode), progress=progress)
        encoder, notes = encode(dataset, training.recipe), dataset.notes
        if test:
            with at(test[0]):  # it needs only the columns that the model uses
                unseen = read_like(test[0], self.options, dataset, encoder.columns, roles.weight)
            threshold, notes = (
                chosen_threshold(training, dataset, encoder, announce),
                notes + unseen.notes,
            )
        else:
            assessment, threshold = assess(training, dataset, encoder, roles, announce)
        announce(len(dataset), "to save")
        predictor, curve = training.fit(dataset, encoder)
        predictor = predictor.deciding(training.decision.positive, threshold)
        if test:
            assessment = assess_on(unseen, test[1], predictor, training, dataset)

        recorded = SETTINGS | settings | {"seed": seed} | vars(roles)
        recorded |= {k: own for k in LASTING if (own := getattr(self.options, k)) != []}
        if point := predictor.operating_point():  # so that a later file cannot turn it round
            recorded["pos_label"] = point["positive"]
        return described(predictor, dataset, curve, recorded, assessment=assessment), notes
