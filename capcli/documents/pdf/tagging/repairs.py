"""Mend the faults of form that programs leave in a PDF, where no meaning has to be guessed."""

from collections import defaultdict

import pikepdf
from pikepdf import Array, Dictionary, Name, String

from capcli.documents.pdf.tagging.tree import Tree, is_same


def repair(pdf: pikepdf.Pdf, tree: Tree) -> bool:
    """Whether anything has changed."""
    return any([_name_layers(pdf), _name_attachments(pdf), _drop_idle_roles(pdf), _move_into_cells(tree)])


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


def _move_into_cells(tree: Tree) -> bool:
    """Word gives each row of a table a space that is in no cell. It goes into the cell beside it."""
    rows = defaultdict(list)
    for element in tree.elements:
        if element.parent and element.parent.role == "/TR":
            rows[element.parent].append(element)
    moved = False
    for row, kids in rows.items():
        cells = [each for each in kids if each.role in ("/TD", "/TH")]
        for span in (each for each in (kids[0], kids[-1]) if each.role == "/Span" and cells):
            cell = cells[0] if span is kids[0] else cells[-1]
            cell.object.K = Array([span.object, *cell.kids] if span is kids[0] else [*cell.kids, span.object])
            row.object.K = Array([kid for kid in row.kids if not is_same(kid, span.object)])
            span.object.P, span.parent, moved = cell.object, cell, True
    return moved
