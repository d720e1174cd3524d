"""Prints reference_vectors.json: what the sentence-transformers library makes of a few texts."""

import json

import sentence_transformers

MODELS = [
    "sentence-transformers/all-MiniLM-L6-v2",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
]
TEXTS = [
    "Sum the third column of the CSV",
    "重複した行を取り除く",
    " sort -k2,2nr | Ｃａｆé  🙂\n",
    "Longer than the model reads. " * 60,
]

rows = []
for name in MODELS:
    model = sentence_transformers.SentenceTransformer(name, device="cpu")
    for text, vector in zip(TEXTS, model.encode(TEXTS, normalize_embeddings=True)):
        row = {"model": name, "text": text, "vector": [round(float(x), 5) for x in vector]}
        rows.append(json.dumps(row, ensure_ascii=False, separators=(",", ":")))
version = sentence_transformers.__version__
body = ",\n".join(rows)
print(f'{{"library":"sentence-transformers {version}","rows":[\n{body}\n]}}')
