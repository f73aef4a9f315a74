"""Which alt text gives way to a new one."""

import pytest

from capcli.text.fillers import is_filler

FILLERS = [
    *(None, "", " \0", "TODO", "image1.png", r"C:\Users\a b\Fig 1", "Picture 3", "Figure 2", "Grafik 12", "图片 1"),
    *("P7#yIS1", "P123C4T5#y1", "12913_2021_7044_Fig1_HTML", "pone.0115884.g001", "gr1", "fx1"),
    "{3F2504E0-4F89-11D3-9A0C-0305E82C3301}",
    *("Unlabelled image", "image of Fig. 1", "Image of Figure S2b", "[Uncaptioned image]", "Refer to caption"),
    *("Google Shape;123;p14", "Picture 1, Picture", "Text Box: 3", "Rplot01", "undefined", "Fig. 2 continued"),
    *("Screen Shot 2020-01-02 at 10.11.12 AM", "Capture d’écran 2020-01-02 à 10.11.12", "Screenshot 2024-03-01 120001"),
    *("Click to enlarge", "Enter alt text here"),
    "Details are in the caption following the image",
    "Figure 1. Refer to the following caption and surrounding text.",
    "An external file that holds a picture, illustration, etc. Object name is f1.jpg",
    "No alt text provided for this image",
    "Chart\n\nDescription automatically generated",
    "A graph of a graph\n\nDescription automatically generated with medium confidence",
    "A diagram of a cell\n\nAI-generated content may be incorrect.",
    "Ein Bild, das Baum, Gras enthält.\n\nAutomatisch generierte Beschreibung",
    "Ein Bild, das Text enthält.\n\nKI-generierte Inhalte können fehlerhaft sein.",
    "Une image contenant arbre, herbe\n\nLe contenu généré par l’IA peut être incorrect.",
    "Gráfico\n\nDescripción generada automáticamente con confianza media",
    "Immagine che contiene testo Descrizione generata automaticamente",
    "Afbeelding met tekst\r\n\r\nDoor AI gegenereerde inhoud is mogelijk onjuist.",
    "Изображение выглядит как текст\n\nАвтоматически созданное описание",
    *(
        "图表, 折线图\n\n描述已自动生成",
        "グラフ\n\n自動的に生成された説明",
        "텍스트이(가) 표시된 사진\n\n자동 생성된 설명",
    ),
]
DESCRIPTIONS = [
    *("Cells.", "A chart of error over time", "Figure 2: two rising lines", "细胞的显微照片", "CH3COOH", "SARS-CoV-2"),
    *("Image of a cat", "Photo of figs", "Forest plot", "Map, 1990-2020", "2020年的销量"),
    *("Radar image of 2020-01-02 at 10:11", "Graph of p53", "Null distribution"),
    "Two lines that cross at 5 s. See the caption for details.",
    "Labels that were automatically generated, against a person's",
    "Ein Bild, das den Versuchsaufbau zeigt",
    f"{'Error falls from 0.9 to 0.2 over ten epochs. ' * 4}\n\nDescription automatically generated",
]


@pytest.mark.parametrize("text", FILLERS)
def test_what_programs_and_templates_fill_in_is_a_filler(text):
    assert is_filler(text)


@pytest.mark.parametrize("text", DESCRIPTIONS)
def test_a_description_is_none_however_short(text):
    assert not is_filler(text)
