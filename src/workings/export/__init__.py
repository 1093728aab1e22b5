"""The deliverables: a page, a PDF, LaTeX sources and a bundle. None changes the study."""

from workings.export.formats import FORMATS, Exported, Options, export

__all__ = ["FORMATS", "Exported", "Options", "export"]
