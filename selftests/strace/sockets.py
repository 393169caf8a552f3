# SPDX-License-Identifier: GPL-2.0-only
"""A threaded client and server, and other things that Python programs do."""
import os
import resource
import select
import signal
import socket
import threading


def serve():
    connection, _ = server.accept()
    connection.sendmsg([b"a", b"bc"])
    connection.recv(5)
    connection.close()


server = socket.create_server(("127.0.0.1", 4321))
# Connecting first keeps the two threads from racing for descriptors' numbers.
client = socket.create_connection(server.getsockname(), 60)
thread = threading.Thread(target=serve)
thread.start()
select.select([client], [], [], 60)
client.recvmsg(10, 100)
client.send(b"x")
thread.join()

one, other = socket.socketpair()
socket.send_fds(one, [b"x"], [0, 1])
with select.epoll() as poller:
    poller.register(other)
    poller.poll()
socket.recv_fds(other, 5, 3)
signal.signal(signal.SIGUSR1, lambda *_: None)
signal.raise_signal(signal.SIGUSR1)
resource.getrusage(resource.RUSAGE_SELF)
os.getgroups()
