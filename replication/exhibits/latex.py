"""Text for LaTeX. Nothing in it is a command, and its mathematical symbols need no package under pdflatex."""

import re
import unicodedata

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma sigma tau upsilon "
    "varphi chi psi omega A B Gamma Delta E Z H Theta I K Lambda M N Xi O Pi P Sigma T Upsilon Phi X Psi Omega"
)
_SIGNS = (
    "− - ≤ leq ≥ geq ≠ neq ≈ approx ∼ sim ≡ equiv ∝ propto ≪ ll ≫ gg ∞ infty √ surd ∑ sum ∏ prod ∫ int ∂ partial "
    "∈ in ∉ notin ⊂ subset ⊆ subseteq ∩ cap ∪ cup ⌊ lfloor ⌋ rfloor ⌈ lceil ⌉ rceil ⋅ cdot ∗ ast ∓ mp ‖ Vert "
    "⇒ Rightarrow ↔ leftrightarrow ℓ ell ϵ epsilon ϕ phi ϑ vartheta ∆ Delta ′ prime"
)
_MATHEMATICS = {
    symbol: name if len(name) == 1 else rf"\{name}"
    for symbol, name in [
        *zip("αβγδεζηθικλμνξοπρςστυφχψωΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ", _GREEK.split(), strict=True),
        *zip(_SIGNS.split()[::2], _SIGNS.split()[1::2], strict=True),
    ]
}
_ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0307": "dot", "\u030c": "check"}
_SCRIPTS = {"<super>": "textsuperscript", "<sub>": "textsubscript"}
_RESERVED = (
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def escaped(text: str) -> str:
    r"""Letters of other scripts are left as they are, for a document that is set up for them.

    >>> print(escaped("λ² ≥ 5% of f̌"))
    \ensuremath{\lambda}\textsuperscript{2} \ensuremath{\geq} 5\% of \ensuremath{\check{f}}
    """
    return re.sub(f"(?s)(.)([{''.join(_ACCENTS)}]?)", lambda m: _symbol(m[1], m[2]), unicodedata.normalize("NFC", text))


def _symbol(character: str, accent: str = "") -> str:
    if accent:
        letter = _MATHEMATICS.get(character, character if character.isalpha() else rf"\mbox{{{_symbol(character)}}}")
        return rf"\ensuremath{{\{_ACCENTS[accent]}{{{letter}}}}}"
    if character in _MATHEMATICS:
        return rf"\ensuremath{{{_MATHEMATICS[character]}}}"
    if script := _SCRIPTS.get(unicodedata.decomposition(character).partition(" ")[0]):
        return rf"\{script}{{{escaped(unicodedata.normalize('NFKC', character))}}}"
    return _RESERVED.get(character, character if character.isprintable() else " ")
