# A replicated softmax of 10,473 words x 50 on Associated Press articles. docs/results.md has its perplexity.
name: ap
model:
  pathways:
    words:
      input: {units: replicated_softmax}
      layers: [{name: topics, size: 50}]
data:
  train:
    words: {file: "${HARMONIUM_DATA}/ap/ap.dat.gz", format: ldac, names: "${HARMONIUM_DATA}/ap/vocab.txt"}
  valid: {fraction: 0.1}
  test: {fraction: 0.1}
evaluate: [{method: ais, chains: 256}]
