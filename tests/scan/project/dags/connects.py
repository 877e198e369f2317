"""Port 9 of this machine is closed: a DAG that got there would be refused in other words."""
import socket

import airflow

socket.socket().connect(("127.0.0.1", 9))
