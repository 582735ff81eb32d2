"""How saved models treat other scanners, on IDEAS and ABIDE. Nothing is timed.

python -m benchmarks.bench_scanners [--quick]   (from tests/; a few minutes, or about one)
"""

import sys
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from cortexlearn import load_features, predict, run_study

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
QUICK = {"validation": {"outer": {"folds": 3, "repeats": 1}}}
LEFT, RIGHT = ["left_tle", "control"], ["right_tle", "control"]


def ideas(data=DATA):
    people = pd.read_csv(data / "ideas/participants.csv", dtype=str)
    people = people.rename(columns={people.columns[0]: "subject"}).astype({"age": float})
    return load_features(data / "ideas/tables/*.txt").merge(people.drop(columns="pathology"))


def abide(data=DATA):
    tables = data / "abide_tables"
    names = {"FILE_ID": "subject", "SITE_ID": "site", "AGE_AT_SCAN": "age", "SUB_ID": "number"}
    sheet = pd.read_csv(tables / "Phenotypic_V1_0b_preprocessed1.csv")
    people = sheet[list(names)].rename(columns=names)
    people["sex"] = sheet["SEX"].map({1: "M", 2: "F"})
    people["group"] = sheet["DX_GROUP"].map({1: "autism", 2: "control"})
    return load_features(tables / "?h.aparc_table_*.tsv", tables / "aseg_table.tsv").merge(people)


def abide_reprocessed(data=DATA):
    """230 people, of whom 220 are in `abide`, through FreeSurfer 7.3.2 and not 6."""
    people = pd.read_csv(data / "abide_stats/participants.csv")
    people = people.rename(columns={"SUB_ID": "number", "diagnosis": "group"})
    return load_features(data / "abide_stats/subjects").merge(people)


def swap_hemispheres(table):
    sides = {"lh": "rh", "rh": "lh", "Left": "Right", "Right": "Left"}
    return table.set_axis(
        table.columns.str.replace("^(lh|rh|Left|Right)", lambda m: sides[m[0]], regex=True), axis=1
    )


def spoil(table):
    """The table with each fault of a whole scan."""
    volumes = table.filter(regex="_volume$").columns
    return {
        "swapped hemispheres": swap_hemispheres(table),
        "an empty hemisphere": table.assign(**dict.fromkeys(table.filter(regex="^rh_"), np.nan)),
        "a hemisphere of zeros": table.assign(**dict.fromkeys(table.filter(regex="^rh_"), 0.0)),
        "volumes in cm³": table.assign(**(table[volumes] / 1000)),
        "age in months": table.assign(age=table["age"] * 12),
    }


def train(table, out, **sections):
    features = table.drop(columns="number", errors="ignore")
    return run_study(QUICK | sections, out, features=features, jobs=1, report=False)


def answered(results, table, **options):
    return (predict(results, table, **options).subjects["status"] == "ok").mean()


def with_controls(results, healthy, count, draws):
    """The predictions for healthy people, after adapting by `count` others of them."""
    for draw in range(draws):
        chosen = np.random.default_rng(draw).permutation(len(healthy)) < count
        table = healthy.assign(group=np.where(chosen, "control", None))
        found = predict(results, table, controls="control").subjects
        yield found[~found["used_as_control"]]


def called_ill(found):
    return (found["predicted"].dropna() != "control").mean()


def own_scanner(folder, draws):
    table, rows = ideas(), []
    for draw in range(draws):
        shuffled = table.sample(frac=1, random_state=draw)
        old, new = shuffled[: len(table) // 2], shuffled[len(table) // 2 :]
        # One kind of patient is kept from the study altogether.
        old = old[old["group"] != "other_focal"]
        results = train(old, folder / f"own{draw}", contrasts={"left": LEFT})
        batches = {"everyone": new, **dict(list(new.groupby("group")))}
        row = {name: answered(results, batch) for name, batch in batches.items()}
        for size in (1, 3, 10):
            parts = (new[start : start + size] for start in range(0, 10 * size, size))
            row[f"batches of {size}"] = np.mean([answered(results, part) for part in parts])
        row |= {name: answered(results, spoilt) for name, spoilt in spoil(new).items()}
        rows.append(
            row | {"taken for training": predict(results, new).subjects["in_training"].mean()}
        )
    print("Share answered, of the half of IDEAS that the model has not seen")
    print(pd.DataFrame(rows).mean().round(3).to_string())


def same_scanner_validation(folder):
    table = ideas()
    listed = table["subject"].isin(pd.read_csv(DATA / "ideas/tle133.csv", dtype=str).iloc[:, 0])
    results = train(table[listed], folder / "tle133", contrasts={"left": LEFT})
    new = table[~listed & table["group"].isin(LEFT)]
    print("\nThe people of tle133 to train, and the rest of IDEAS to validate")
    for prevalence in (None, (new["group"] != "control").mean()):
        found = predict(results, new, prevalence=prevalence)
        shown = found.validation[
            ["n", "adjusted_auc", "adjusted_auc_low", "adjusted_auc_high", "brier"]
        ]
        print(prevalence, found.subjects["probability"].mean(), shown.round(2).to_dict("records"))


def other_scanner(folder, draws):
    results = train(ideas(), folder / "ideas", contrasts={"left": LEFT, "right": RIGHT})
    print(f"\nIDEAS calls {1 - results.headline['specificity'].mean():.3f} of its controls ill")
    adults, rows = abide().query("group == 'control' and 17 <= age <= 57"), {}
    for site, healthy in adults.groupby("site"):
        if len(healthy) < 13:
            continue
        row = {"n": len(healthy), "answered": answered(results, healthy)}
        row["answered, of 5"] = np.mean(
            [answered(results, healthy.sample(5, random_state=d)) for d in range(draws)]
        )
        row["ill as is"] = called_ill(predict(results, healthy, as_is=True).subjects)
        for count in (count for count in (10, 20) if len(healthy) > count + 2):
            found = pd.concat(with_controls(results, healthy, count, draws))
            row[f"ill with {count}"] = called_ill(found)
            row[f"answered with {count}"] = (found["status"] == "ok").mean()
        rows[site] = row
    print(
        pd.DataFrame(rows)
        .T.pipe(lambda t: pd.concat([t, t.mean().to_frame("mean").T]))
        .round(3)
        .to_string()
    )


def left_out_sites(folder, draws, sites):
    """Age is the target, since autism is too hard to tell for an error to show."""
    table, rows = abide(), {}
    for site in table["site"].value_counts().index[:sites]:
        new, old = (table[(table["site"] == site) == own] for own in (True, False))
        results = train(
            old, folder / site, targets={"age": {"column": "age", "groups": ["control"]}}
        )
        nameless, healthy = new.drop(columns="site"), new[new["group"] == "control"]

        def error(found):
            return (found["predicted"] - found["truth"]).abs().mean()

        row = {"answered with no site": answered(results, nameless)}
        seen = old.drop(columns="site").groupby(old["site"])
        row["the same, of a seen site"] = answered(
            results, [own for _, own in seen][len(rows) % 19]
        )
        as_is = predict(results, new, as_is=True).subjects
        for count in (count for count in (10, 20, 50) if len(healthy) > count + 1):
            errors = []
            for draw in range(draws):
                chosen = new["subject"].isin(healthy["subject"].sample(count, random_state=draw))
                labelled = new.assign(group=np.where(chosen, "control", None))
                found = predict(results, labelled, controls="control").subjects
                kept = ~found["used_as_control"] & found["predicted"].notna()
                errors.append([error(as_is[kept]), error(found[kept])])
            row[f"as is ({count})"], row[f"with {count}"] = np.mean(errors, axis=0)
        rows[site] = row
    print("\nMean absolute error of age, with each ABIDE site left out")
    print(
        pd.DataFrame(rows)
        .T.pipe(lambda t: pd.concat([t, t.mean().to_frame("mean").T]))
        .round(2)
        .to_string()
    )


def reprocessed(folder):
    first, second = abide(), abide_reprocessed()
    print("\nRecognised after another version of FreeSurfer")
    strangers = first[~first["number"].isin(second["number"])]
    for name, old, new in (
        ("6 to 7", first, second),
        ("7 to 6", second, first),
        ("none", strangers, second),
    ):
        shared = old[[column for column in old if column in new]]
        results, known = train(shared, folder / name), new["number"].isin(old["number"]).to_numpy()
        found = predict(results, new).subjects.set_index("subject")["in_training"][new["subject"]]
        print(
            f"{name}: {found[known].sum()} of {known.sum()};",
            f"strangers {found[~known].sum()} of {(~known).sum()}",
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    quick = "--quick" in sys.argv
    with TemporaryDirectory() as scratch:
        own_scanner(Path(scratch), 1 if quick else 4)
        same_scanner_validation(Path(scratch))
        other_scanner(Path(scratch), 2 if quick else 10)
        left_out_sites(Path(scratch), 1 if quick else 5, 3 if quick else 20)
        reprocessed(Path(scratch))
