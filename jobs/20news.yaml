# A replicated softmax of 2,000 words x 50 on 20 Newsgroups. docs/results.md has its perplexity.
name: 20news
model:
  pathways:
    words:
      input: {units: replicated_softmax}
      layers: [{name: topics, size: 50}]
data:
  train:
    words: {file: "${HARMONIUM_DATA}/20news/train.svm.gz", names: "${HARMONIUM_DATA}/20news/vocab.txt"}
  valid: {fraction: 0.1}
  test:
    words: {file: "${HARMONIUM_DATA}/20news/test.svm.gz", names: "${HARMONIUM_DATA}/20news/vocab.txt"}
evaluate: [{method: ais, chains: 256}]
