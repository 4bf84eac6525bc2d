# A fully visible machine: the pairwise Potts model of the Kunitz domain. harmonium couplings runs/potts -o contacts.csv
name: potts
model:
  pathways:
    v:
      input: {units: softmax, alphabet: protein, lateral: true}
data:
  train: {v: "${HARMONIUM_DATA}/proteins/PF00014_kunitz.train.fasta.gz"}
  valid: {fraction: 0.1}
  test: {v: "${HARMONIUM_DATA}/proteins/PF00014_kunitz.test.fasta.gz"}
  reweight: 0.9
stages:
  - {epochs: 40, optimizer: {weight_decay: 1.0e-3}}
evaluate: [{method: ais, chains: 256, steps: 4000}]
