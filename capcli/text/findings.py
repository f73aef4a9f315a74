"""The English words with which a sentence compares or concludes."""

import re

# To be quoted, a sentence needs a surer sign of a finding than a caption needs to pass.
CONCLUSION = re.compile(
    r"\b(?:outperform\w*|improve\w*|better|worse|faster|slower|significantly|consistently"
    r"|(?:higher|lower|larger|smaller|greater|fewer) than"
    r"|(?:shows?|showing|see|seen|observe|find|found|(?:indicat|suggest|demonstrat|confirm|reveal)\w*) that)\b",
    re.IGNORECASE,
)
# The bundled evaluator is told whether this matches: train it again after a change.
FINDING = re.compile(
    r"\b(?:outperform|improv|increas|decreas|reduc|converg|achiev|match|exceed|degrad|deteriorat|surpass|suggest"
    r"|demonstrat|confirm|reveal|correlat(?:es|ed)|saturat|dominat|agree)\w*"
    r"|\b(?:better|worse|best|worst|faster|slower|higher|highest|lower|lowest|larger|smaller|greater|fewer|than|fails?"
    r"|grows?|drops?|rises?|falls?|remains?|leads?|yields?|performs?|significantly|consistently|whereas|unlike"
    r"|(?:shows?|showing|see|seen|note|notice|observe|find|found|indicat\w+) (?:that|how))\b",
    re.IGNORECASE,
)
