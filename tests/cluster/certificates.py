import subprocess

from tests.harness import program


def self_signed(folder):
    """Write fullchain.pem and privkey.pem for 127.0.0.1, and return their paths."""
    options = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=refclass "
        "-addext subjectAltName=IP:127.0.0.1 -keyout privkey.pem -out fullchain.pem"
    )
    openssl = program("openssl")
    subprocess.run([openssl, *options.split()], cwd=folder, check=True, capture_output=True)
    return folder / "fullchain.pem", folder / "privkey.pem"
