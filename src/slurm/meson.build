sources = files('launch.c', 'queue.c', 'requeue.c', 'script.c', 'status.c', 'submit.c', 'sweep.c', 'ticket.c')
