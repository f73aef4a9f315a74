"""Mend the faults of form that programs leave in a PDF, where no meaning has to be guessed."""

import re
from collections import defaultdict
from itertools import product, takewhile

import pikepdf
from pikepdf import Array, Dictionary, Name, String

from capcli.documents.pdf.tagging.alt import has_attribute, set_attribute
from capcli.documents.pdf.tagging.tree import WORD_FIGURES, Element, Tree, is_same

_STANDARD_ROLE = re.compile(
    r"/(?:Document|Part|Art|Sect|Div|BlockQuote|Caption|TOCI?|Index|NonStruct|Private|P|H[1-6]?|L|LI|Lbl|LBody|Table"
    r"|T[RHD]|THead|TBody|TFoot|Span|Quote|Note|Reference|BibEntry|Code|Link|Annot|Ruby|R[BTP]|Warichu|W[TP]|Figure"
    r"|Formula|Form)"
)


def repair(pdf: pikepdf.Pdf, tree: Tree) -> bool:
    """Whether anything has changed."""
    of_file = [_name_layers(pdf), _drop_idle_switches(pdf), _name_attachments(pdf), _drop_idle_roles(pdf)]
    return any([*of_file, _map_unknown_roles(pdf, tree), _move_into_cells(tree), _give_scopes(tree)])


def says_what_it_heads(cell: Element) -> bool:
    """A class may give it its scope."""
    return Name.ID in cell.object or Name.C in cell.object or has_attribute(cell.object, Name.Scope)


def listed(holder: object, key: Name) -> list[object]:
    found = holder.get(key) if isinstance(holder, Dictionary) else None
    return list(found.as_list()) if isinstance(found, Array) else []


def _name_layers(pdf: pikepdf.Pdf) -> bool:
    """Each choice of layers needs a name."""
    layers = pdf.Root.get(Name.OCProperties)
    choices = [layers.get(Name.D), *listed(layers, Name.Configs)] if isinstance(layers, Dictionary) else []
    nameless = [each for each in choices if isinstance(each, Dictionary) and not str(each.get(Name.Name, ""))]
    for number, each in enumerate(nameless, 1):
        each[Name.Name] = f"View {number}"
    return bool(nameless)


def _drop_idle_switches(pdf: pikepdf.Pdf) -> bool:
    """PDF/UA forbids layers that switch themselves, as for printing. Acrobat's watermarks say so, but stay on."""
    layers = pdf.Root.get(Name.OCProperties)
    choice = layers.get(Name.D) if isinstance(layers, Dictionary) else None
    if not (isinstance(choice, Dictionary) and Name.AS in choice) or choice.get(Name.BaseState) == Name.OFF:
        return False
    off = {each.objgen for each in listed(choice, Name.OFF) if isinstance(each, Dictionary)}
    for switch in listed(choice, Name.AS):
        for layer, use in product(listed(switch, Name.OCGs), listed(switch, Name.Category)):
            if isinstance(layer, Dictionary) and not _stays(layer, str(use), is_off=layer.objgen in off):
                return False
    del choice.AS
    return True


def _stays(layer: Dictionary, use: str, *, is_off: bool) -> bool:
    usage = layer.get(Name.Usage)
    stated = usage.get(use) if isinstance(usage, Dictionary) else None
    return not isinstance(stated, Dictionary) or stated.get(f"{use}State") == (Name.OFF if is_off else Name.ON)


def _name_attachments(pdf: pikepdf.Pdf) -> bool:
    """An attached file needs its name in Unicode as well."""
    files = [each.obj for each in pdf.attachments.values()] if Name.Names in pdf.Root else []
    lacking = [each for each in files if isinstance(each.get(Name.F), String) and Name.UF not in each]
    for each in lacking:
        each.UF = each.F
    return bool(lacking)


def _drop_idle_roles(pdf: pikepdf.Pdf) -> bool:
    """A tag that is mapped to itself sends a reader in a circle."""
    root = pdf.Root.get(Name.StructTreeRoot)
    if not (isinstance(root, Dictionary) and isinstance(roles := root.get(Name.RoleMap), Dictionary)):
        return False
    idle = [name for name, role in roles.items() if isinstance(role, Name) and role == name]
    for name in idle:
        del roles[name]
    return bool(idle)


def _map_unknown_roles(pdf: pikepdf.Pdf, tree: Tree) -> bool:
    """To the tag that means nothing. Word's shapes become sections, as in Word's own map, so their text is spoken."""
    unknown = {each.role for each in tree.elements if Name.NS not in each.object}
    unknown |= WORD_FIGURES.intersection(str(each.object.S) for each in tree.figures)
    roles = pdf.Root.StructTreeRoot.get(Name.RoleMap, Dictionary()) if unknown else Dictionary()
    added = {
        name: Name.Sect if name in WORD_FIGURES else Name.NonStruct
        for name in sorted(unknown)
        if name.startswith("/") and name not in roles and not _STANDARD_ROLE.fullmatch(name)
    }
    if added:
        pdf.Root.StructTreeRoot.RoleMap = Dictionary(dict(roles.items()) | added)
    return bool(added)


def _give_scopes(tree: Tree) -> bool:
    """A row of header cells heads the columns, also where it is repeated. Those that start a row of data head that."""
    scopes, with_data = dict[Element, Name](), set()
    for row, cells in _rows(tree).items():
        table, heads = row.within("/Table"), list(takewhile(lambda each: each.role == "/TH", cells))
        # The corner of a table with both kinds of header is often an empty cell of data.
        has_corner = table not in with_data and len(cells) > 1 and all(each.role == "/TH" for each in cells[1:])
        if has_corner or heads == cells:
            scopes |= {each: Name.Column for each in cells if each.role == "/TH"}
        else:
            with_data.add(table)
            scopes |= dict.fromkeys(heads, Name.Row)
    lacking = {cell: scope for cell, scope in scopes.items() if not says_what_it_heads(cell)}
    for cell, scope in lacking.items():
        set_attribute(cell.object, Name.Table, Name.Scope, scope)
    return bool(lacking)


def _rows(tree: Tree) -> dict[Element, list[Element]]:
    rows = defaultdict(list)
    for element in tree.elements:
        if element.parent and element.parent.role == "/TR":
            rows[element.parent].append(element)
    return rows


def _move_into_cells(tree: Tree) -> bool:
    """Word gives each row of a table a space that is in no cell. It goes into the cell beside it."""
    moved = False
    for row, kids in _rows(tree).items():
        cells = [each for each in kids if each.role in ("/TD", "/TH")]
        for span in (each for each in (kids[0], kids[-1]) if each.role == "/Span" and cells):
            cell = cells[0] if span is kids[0] else cells[-1]
            cell.object.K = Array([span.object, *cell.kids] if span is kids[0] else [*cell.kids, span.object])
            row.object.K = Array([kid for kid in row.kids if not is_same(kid, span.object)])
            span.object.P, span.parent, moved = cell.object, cell, True
    return moved
