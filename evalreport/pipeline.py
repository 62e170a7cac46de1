"""Read, evaluate, write."""

from dataclasses import replace
from pathlib import Path

from evalreport import config as configs


def evaluate(config):
    config = configs.load(config)
    from evalreport.analysis.evaluate import analyse
    from evalreport.analysis.rowset import LocalRows
    from evalreport.inputs.read import read_predictions
    from evalreport.render.style import load_style
    from evalreport.tracking.provenance import provenance

    style = load_style(config.report)
    predictions, rows = read_predictions(config)
    record = provenance(config.name, config.text, config.folder, predictions.files)
    result = analyse(config, predictions, LocalRows(rows), record)
    templates = config.report.templates
    return replace(result, style=style, templates=str(config.folder / templates) if templates else None)


def write(result, out, formats=None):
    from evalreport.tracking.result_json import dump

    formats = formats or ["html", "pdf", "md"]
    out = Path(out)
    out.mkdir(parents=True, exist_ok=True)
    saved = dump(result)
    (out / "result.json").write_bytes(saved)
    if "html" in formats:
        from evalreport.render.html import to_html

        (out / "report.html").write_text(to_html(result), encoding="utf-8")
    if "md" in formats:
        from evalreport.render.markdown import to_markdown

        (out / "summary.md").write_text(to_markdown(result), encoding="utf-8")
    if "pdf" in formats:
        from evalreport.render.pdf import to_pdf

        attachments = {"config.yaml": result.provenance["config"].encode(), "result.json": saved}
        (out / "report.pdf").write_bytes(to_pdf(result, attachments))


def load(path):
    from evalreport.tracking import result_json

    return result_json.load(Path(path))
