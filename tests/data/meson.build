foreach name : ['packed', 'hdf5', 'writers']
  test('data-' + name, executable('test-' + name, 'test_' + name + '.c', dependencies: testing), suite: 'unit')
endforeach
