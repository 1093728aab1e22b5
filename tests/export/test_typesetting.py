"""Whatever a report holds, both typesetters accept what they are given."""

import random

import pytest
from exporting import exported

from workings.export import tex_maths

MATHS = r"""x y 1 2.5 + - = , ; ( ) [ ] | ' ^ _ ^2 _i { } {a} {b+c} & \\ % # ~ " @ μ ² é 数 \frac
\sqrt \hat \mathbf \mathbb \text{a_b} \text{ok} \left( \right) \left \big \sum \limits \alpha \rm \,
\begin{cases} \end{cases} \begin{array}{cc} \begin{array} \end{array} \begin{aligned} \end{aligned}
\not \over \middle| \operatorname \input \def \hline \underbrace \binom \substack \{ \|"""
MARKDOWN = r"""word * ** _ ` ~~ # [ ] ![a](images/plot.png) [a](https://e.org/%#_~) $x$ $$y$$ | \ { }
" <b> </b> <sub> <br> <ul> <li> </ul> <table> <tr> <td> </table> <h2> <!-- --> & % ² ¼ ł ŉ ­ ́ ✓ 😀
12.5 [1] Figure&nbsp;1. &#27;"""
LINE_STARTS = [
    "",
    "",
    "\n",
    "\n# ",
    "\n## 1. ",
    "\n> ",
    "\n- ",
    "\n  - ",
    "\n7. ",
    "\n    ",
    "\n```\n",
]
LINE_STARTS += ["\n| a | b |\n|-|-:|\n| "]


def formulas(seed, count):
    dice = random.Random(seed)
    return [" ".join(dice.choices(MATHS.split(), k=dice.randint(1, 6))) for _ in range(count)]


def prose(seed, lines):
    dice = random.Random(seed)
    words = (dice.choices(MARKDOWN.split(), k=dice.randint(0, 7)) for _ in range(lines))
    text = "\n".join(dice.choice(LINE_STARTS) + dice.choice(["", " "]).join(w) for w in words)
    return text.replace("<!--", "<!-- -->")


@pytest.mark.parametrize(
    "report",
    [
        "\n\n".join(f"$${formula}$$" for formula in formulas(1, 600)),
        prose(2, 150),
        "> " * 50 + "*a " * 300 + "b* " * 300 + "\n\n" + "<ul><li><b>" * 200 + "deep",
    ],
    ids=["formulas", "prose", "nesting"],
)
def test_any_report_is_typeset(study, tmp_path, latexmk, report):
    study.write(report)
    assert exported(study.root, tmp_path / "a.pdf").path.read_bytes().startswith(b"%PDF")
    done = exported(study.root, tmp_path / "tex", "latex")
    assert done.pages, done.warnings[-2]


def test_every_listed_symbol_is_one_that_tex_knows(study, tmp_path, latexmk):
    symbols = " ".join(f"$\\{name}$" for name in tex_maths.SYMBOLS.split())
    characters = " ".join(filter(str.isprintable, map(chr, [*range(0xA1, 0x400), *range(0x2010, 0x2300)])))  # fmt: skip
    done = exported(study.write(f"{symbols}\n\n{characters}"), tmp_path / "tex", "latex")
    assert done.pages and not [w for w in done.warnings if "formula" in w], done.warnings


@pytest.mark.parametrize(
    "formula",
    [r"\input{x}", r"\csname input\endcsname", "^^5cinput x", r"\begin{input}x\end{input}", r"\catcode`a=0", r"a} \end{document} {"],
)  # fmt: skip
def test_a_formula_can_only_draw(formula):
    assert tex_maths.maths(formula) is None


def test_a_second_script_is_refused_even_behind_a_font_switch():
    assert [tex_maths.maths(each) for each in (r"x_i \rm _j", r"\mod{x^2}'")] == [None, None]


def test_usual_formulas_pass_unchanged():
    for formula in (
        r"\frac{1}{n}\sum_{i=1}^n x_i",
        r"\left\{ \hat{y}_i^2 \,\middle|\, y \ge 0 \right\}",
        r"\sqrt[3]{x} + \frac12 + \operatorname*{argmin}_w f'(w) + M_{\rm BH}",
        r"\begin{array}{c|c} a & b \\ \hline c & d \end{array}",
        r"\sum_{\substack{i<j \\ j>0}} \mathbb E[x] + \text{5\% of n}",
    ):
        assert tex_maths.maths(formula) == formula
