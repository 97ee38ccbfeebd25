import jsonschema_rs


def test_every_example_fits_its_schema(server):
    document = server.get("/openapi.json")
    schemas = document["components"]["schemas"]
    shown = {name: schema["examples"] for name, schema in schemas.items() if "examples" in schema}
    assert set(shown) >= {"TrainRequest", "PredictRequest", "Prediction", "Job", "Problem"}
    for name, (example,) in shown.items():
        jsonschema_rs.validate(document | {"$ref": f"#/components/schemas/{name}"}, example)


def test_inherited_fields_keep_their_descriptions(server):
    schemas = server.get("/openapi.json")["components"]["schemas"]
    assert "This patient's chance" in schemas["Prediction"]["properties"]["risk"]["description"]
