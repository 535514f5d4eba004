from support import run

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_headers_conformance,response_schema_conformance"


def test_schemathesis_finds_no_server_error_and_no_mismatch(server, tmp_path):
    printed = run(
        "schemathesis",
        "run",
        f"{server}/openapi.json",
        "--checks",
        CHECKS,
        "--seed",
        1,
        "--max-examples",
        40,
        cwd=tmp_path,
    )
    assert "Tested: 11" in printed
