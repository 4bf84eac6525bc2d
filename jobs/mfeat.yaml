# Six views of the same handwritten digits, each with a hidden layer of its own, under one joint layer with their class.
name: mfeat
model:
  pathways:
    fac: {input: &real {units: gaussian, preprocess: [standardize]}, layers: [{name: fac1, size: 64}]}
    fou: {input: *real, layers: [{name: fou1, size: 64}]}
    kar: {input: *real, layers: [{name: kar1, size: 64}]}
    mor: {input: *real, layers: [{name: mor1, size: 32}]}
    pix: {input: *real, layers: [{name: pix1, size: 64}]}
    zer: {input: *real, layers: [{name: zer1, size: 64}]}
    digit: {input: {units: softmax, role: label}}
  fusion:
    - {name: joint, size: 128, from: [fac, fou, kar, mor, pix, zer, digit]}
data:
  train: # Each header is made of numbers, and each last column is the class.
    fac: {file: "${HARMONIUM_DATA}/mfeat/mfeat-fac.csv.gz", header: true, columns: [0..215]}
    fou: {file: "${HARMONIUM_DATA}/mfeat/mfeat-fou.csv.gz", header: true, columns: [0..75]}
    kar: {file: "${HARMONIUM_DATA}/mfeat/mfeat-kar.csv.gz", header: true, columns: [0..63]}
    mor: {file: "${HARMONIUM_DATA}/mfeat/mfeat-mor.csv.gz", header: true, columns: [0..5]}
    pix: {file: "${HARMONIUM_DATA}/mfeat/mfeat-pix.csv.gz", header: true, columns: [0..239]}
    zer: {file: "${HARMONIUM_DATA}/mfeat/mfeat-zer.csv.gz", header: true, columns: [0..46]}
    digit: &digit {file: "${HARMONIUM_DATA}/mfeat/mfeat-mor.csv.gz", header: true, columns: [6]}
  test: {fraction: 0.5, stratify: *digit}
stages:
  - {objective: pretrain, epochs: 100, optimizer: {rate: 0.01}}
  - {objective: likelihood, epochs: 100, optimizer: {rate: 0.003}}
evaluate:
  - {given: [fac, fou, kar, mor, pix, zer]}
  - {given: [fou, mor, zer]}
  - {given: [fac, fou, kar, mor, zer], target: pix}
