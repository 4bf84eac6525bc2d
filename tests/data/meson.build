foreach name : ['packed', 'hdf5', 'writers']
  test(name, executable('test_' + name, 'test_' + name + '.c', dependencies: testing,
    link_with: [parts['data'], parts['store']]), suite: 'unit')
endforeach
