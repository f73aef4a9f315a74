"""Mend the faults of form that programs leave in a PDF, where no meaning has to be guessed."""

import pikepdf
from pikepdf import Array, Dictionary, Name, String

from capcli.documents.pdf.tagging.tree import Tree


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
    """Word ends each row of a table with a space that is in no cell."""
    moved = False
    for span, row in ((each, each.parent) for each in tree.elements if each.role == "/Span" and each.parent):
        if row.role != "/TR":
            continue
        *others, last = row.kids
        cell = next((each for each in reversed(tree.elements) if each.parent is row and each is not span), None)
        if cell and cell.role in ("/TD", "/TH") and isinstance(last, Dictionary) and last.objgen == span.object.objgen:
            row.object.K, span.object.P, span.parent, moved = Array(others), cell.object, cell, True
            cell.append(span.object)
    return moved
