test('store', executable('test_store', 'test_store.c', dependencies: testing, link_with: parts['store']),
  suite: 'unit', timeout: 120)
