"""The fakesnow server's process: ``fakesnow_main.py HOST PORT S3_URL``, in a folder that holds ``server.pem``."""

import sys


def main(host, port, s3_url):
    import uvicorn
    from fakesnow.server import app, shared_fs
    from fsspec.implementations.arrow import ArrowFSWrapper
    from pyarrow.fs import S3FileSystem

    class Buckets(ArrowFSWrapper):
        protocol = "s3"

    # DuckDB would download an extension to read S3.
    shared_fs.duck_conn.execute("SET GLOBAL autoinstall_known_extensions = false")
    if s3_url:
        s3 = S3FileSystem(access_key="testing", secret_key="testing", region="us-east-1", endpoint_override=s3_url)
        shared_fs.duck_conn.register_filesystem(Buckets(s3, skip_instance_cache=True))
    uvicorn.run(app, host=host, port=int(port), ssl_certfile="server.pem", log_level="warning")


if __name__ == "__main__":
    main(*sys.argv[1:])
