"""Characters as LaTeX that pdfLaTeX compiles with no package. The report's page follows the same rules."""

import unicodedata

_GREEK = """alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi - pi rho varsigma sigma tau
    upsilon varphi chi psi omega"""
_SYMBOLS = """Γ Gamma Δ Delta ∆ Delta Θ Theta Λ Lambda Ξ Xi Π Pi Σ Sigma Υ Upsilon Φ Phi Ψ Psi Ω Omega ± pm ∓ mp
    × times ÷ div · cdot ⋅ cdot ∗ ast ⋆ star ★ star ∘ circ ◦ circ ○ circ • bullet ● bullet ≤ leq ⩽ leq
    ≥ geq ⩾ geq ≠ neq ≈ approx ∼ sim ≃ simeq ≡ equiv ∝ propto ≪ ll ≫ gg ≺ prec ≻ succ ∞ infty ∂ partial
    ∇ nabla √ surd ∑ sum ∏ prod ∫ int ∈ in ∉ notin ⊂ subset ⊆ subseteq ⊃ supset ⊇ supseteq ∪ cup ∩ cap
    ∅ emptyset ∀ forall ∃ exists ¬ neg ∧ wedge ∨ vee ⊥ perp ⊤ top ⊕ oplus ⊗ otimes ⊙ odot → rightarrow
    ← leftarrow ↔ leftrightarrow ⇒ Rightarrow ⇔ Leftrightarrow ↑ uparrow ↓ downarrow ↦ mapsto ‖ Vert
    ∥ Vert ∣ mid ⟨ langle ⟩ rangle 〈 langle 〉 rangle ⌊ lfloor ⌋ rfloor ⌈ lceil ⌉ rceil △ triangle
    ▲ triangle ▽ bigtriangledown ◇ diamond ◆ diamond † dagger ‡ ddagger"""
ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030c", "`'^~=u.\"rv", strict=True))

TRANSLATIONS = {
    **{mark: f"\\{mark}" for mark in "#$%&_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "`": r"\textasciigrave{}"},
    **{chr(ord("α") + place): f"$\\{name}$" for place, name in enumerate(_GREEK.split())},
    **{mark: f"$\\{name}$" for mark, name in zip(_SYMBOLS.split()[::2], _SYMBOLS.split()[1::2], strict=True)},
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο‐‑⁄∕", "ABEZHIKMNOPTXo--//", strict=True)),
    **{mark: f"$^{{{digit}}}$" for mark, digit in zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+-", strict=True)},
    **{mark: f"$_{digit}$" for digit, mark in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    **{mark: f"\\{accent}{{}}" for mark, accent in (ACCENTS | {"ˆ": "^", "˜": "~", "ˇ": "v"}).items()},
    **{"−": "$-$", "′": "$'$", "°": r"$^\circ$", "ℓ": r"$\ell$", "–": "--", "—": "---", "‰": r"\textperthousand{}"},
    **{"‘": "`", "’": "'", "“": "``", "”": "''", "„": ",,", "«": "``", "»": "''"},
    **{mark: mark for mark in "§¶©®€£¥¿¡"},
}


def latex_character(character: str) -> str:
    """Letters of other scripts stay, since the paper that has them can set them. An unknown symbol is spelled out."""
    if character in TRANSLATIONS:
        return TRANSLATIONS[character]
    if (plain := unicodedata.normalize("NFKC", character)) != character:
        return "".join(map(latex_character, plain))
    return character if character.isascii() or character.isalpha() else spelled_out(character)


def spelled_out(character: str) -> str:
    return f"{{[}}U+{ord(character):04X}{{]}}"
