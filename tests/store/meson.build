test('store', executable('test_store', 'test_store.c', dependencies: testing),
  suite: 'unit', timeout: 120)
