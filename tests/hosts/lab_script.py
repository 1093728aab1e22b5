"""A scripted model that answers Agent Laboratory's fenced commands."""

import json
import re

from model_server import Say

LOAD = """import csv
masses = [float(row["mass"]) for row in csv.DictReader(open("data/birds.csv"))]"""
EXPERIMENT = """import json, os, statistics
from PIL import Image, ImageDraw
os.makedirs("outputs", exist_ok=True)
json.dump({"mean_mass": statistics.mean(masses)}, open("outputs/metrics.json", "w"))
bars = Image.new("RGB", (400, 300), "white")
for at, mass in enumerate(masses):
    ImageDraw.Draw(bars).rectangle([40 + 100 * at, 0, 100 + 100 * at, abs(40 * mass)], "navy")
bars.save("Figure_1.png")
print("mean mass", statistics.mean(masses))"""
SCAFFOLD = r"""\documentclass{article}
\title{The mass of the birds}
\begin{document}
\maketitle
\section{Results}
[RESULTS HERE]
\end{document}"""
RESULTS = r"""The mean mass of the birds in the supplied table is
\href{../outputs/metrics.json\#/mean_mass}{4.25} kg. It is the plain average of the mass column, and
no row was left out. The sample is tiny, so the figure describes these birds and no others.

\includegraphics[width=\textwidth]{Figure_1.png}"""
SCORES = "Overall Soundness Confidence Contribution Presentation Clarity Originality Quality Significance"
REVIEW = json.dumps(dict.fromkeys(SCORES.split(), 3) | {"Summary": "Weigh more birds."})


def fenced(command, text):
    return Say(f"```{command}\n{text}\n```")


def answer(request):
    asked = request.prompt
    if phase := re.search(r"Current Step #(\d+), Phase: (.+)", asked):
        return _dialogue(int(phase[1]), phase[2], asked)
    cues = {
        "the research latex that the model produced": fenced("json", REVIEW),
        "the research code that the model produced": fenced("SCORE", "0.8"),
        "come up with a search query": Say("bird mass"),
        "to create the scaffold": fenced("REPLACE", SCAFFOLD),
        "to create the designated section": fenced("REPLACE", RESULTS),
        "PAPER EDITING TOOL": fenced("EDIT 3 3", r"\maketitle"),
        "CODE EDITING TOOL": fenced("REPLACE", EXPERIMENT),
    }
    return next((said for cue, said in cues.items() if cue in asked), Say("Nothing to add."))


def _dialogue(step, phase, asked):
    if phase == "literature review":
        if not step:
            return fenced("SUMMARY", "bird mass")
        if step == 1:
            return fenced("ADD_PAPER", "invented2031\nA paper that nobody wrote.")
        key = re.search(r"arXiv paper ID: (\S+)", asked)[1]
        return fenced("ADD_PAPER", f"{key}\nIt weighs birds.")
    return {
        "plan formulation": fenced("PLAN", "Average the mass column."),
        "data preparation": fenced("SUBMIT_CODE", LOAD),
        "results interpretation": fenced("INTERPRETATION", "The birds are of middling mass."),
    }[phase]
