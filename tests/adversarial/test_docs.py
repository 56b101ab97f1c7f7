"""The pages on attacks stay true. Run this module to rewrite the table in docs/attacks.md."""

import inspect
import re
from pathlib import Path
from typing import get_args

import yaml
from pydantic import TypeAdapter

from tests.adversarial.toys import attack_of, labelled, pictures, small_cnn
from trigamma.adversarial.attack import AnyAttack, Attack, Family
from trigamma.adversarial.blind import Interference
from trigamma.adversarial.craft import craft
from trigamma.config.fields import Effort

DOCS = Path(__file__).parents[2] / "docs"
TABLE_ROWS = re.compile(r"(?<=\| Source \|\n\|---\|---\|---\|---\|---\|---\|---\|---\|\n)(\|.*\n)*")


def bound(attack, side):
    shape = side, side, 3
    return attack.bound(shape).en if isinstance(attack, Interference) else str(attack.budget(shape))


def source(attack):
    """The first paragraph of the class's docstring, without a paper's title."""
    paragraph = " ".join(inspect.getdoc(attack).split("\n\n")[0].split())
    return re.sub(r' "[^"]*",', "", paragraph).rstrip(".")


def row(method):
    attack = attack_of(method)
    efforts = [attack_of(method, effort) for effort in get_args(Effort)]
    norms = get_args(type(attack).model_fields["norm"].annotation)
    passes = " / ".join(f"{each.passes(10):,}" for each in efforts)
    if attack.most_seeds((32, 32, 3)):
        passes += f", on {' / '.join(str(each.most_seeds((32, 32, 3))) for each in efforts)} seeds"
    cells = (
        f"`{method}`",
        attack.family,
        str(attack.tier),
        ", ".join(sorted(norms, key=lambda norm: norm != attack.norm)),
        bound(attack, 32),
        bound(attack, 224),
        passes,
        source(attack),
    )
    return f"| {' | '.join(cells)} |\n"


def current_page():
    def place(method):
        kind = Attack.named(method)
        return get_args(Family).index(kind.family), kind.tier, method

    rows = "".join(map(row, sorted(Attack.names(), key=place)))
    page, count = TABLE_ROWS.subn(lambda _: rows, (DOCS / "attacks.md").read_text("utf-8"))
    assert count == 1
    return page


def test_the_table_of_attacks_is_current():
    page = (DOCS / "attacks.md").read_text("utf-8")
    assert page == current_page(), "run `python -m tests.adversarial.test_docs`"


def test_the_guides_example_runs_from_its_config(tmp_path):
    guide = (DOCS / "adding-an-attack.md").read_text("utf-8")
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", guide, re.DOTALL))
    (tmp_path / "my_attack.py").write_text(blocks["python"], "utf-8")
    settings = yaml.safe_load(blocks["yaml"])["adversarial"]["attacks"]["mine"]
    attack = TypeAdapter(AnyAttack).validate_python(settings, context={"base": tmp_path})

    model = small_cnn((8, 8, 3), 4)
    seeds = labelled(model, pictures(40, (8, 8, 3)))
    pairs = craft(model, seeds, attack)
    noise = craft(model, seeds, attack_of("uniform", epsilon=attack.epsilon))
    assert 0 < pairs.resisted.sum() < noise.resisted.sum() - 5
    assert pairs.forward_passes + pairs.backward_passes <= len(seeds) * (attack.passes(4) + 1)


if __name__ == "__main__":
    (DOCS / "attacks.md").write_text(current_page(), "utf-8")
