"""The policy's JSON Schema, held against the parser. ALLOT_PROGRAM is the program."""

import json
import os
import re
import subprocess
import unittest
from pathlib import Path

try:
    import jsonschema
    import yaml
except ImportError as error:
    print(f"Skipped: {error}. 'scripts/setup tests' installs python3-jsonschema and python3-yaml.")
    raise SystemExit(77)

ROOT = Path(__file__).resolve().parents[2]
SCHEMA_FILE = ROOT / "docs/policy.schema.json"
SCHEMA = json.loads(SCHEMA_FILE.read_text())
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)

ANY = "any"  # Stands for a name of the user's choice.
UNKNOWN = "#" * 30  # Like no known word, so the parser answers with all that it knows.
# What the parser must find in a map before it looks further in.
NEEDED = {"teams": {ANY: None}, "replicas": 1, "gpu_hours": 1, "max": 1, "gpus": 1, "planned": True, "name": ANY,
          "team": ANY, "price": 1, "cost": 1, "url": "http://localhost", "query": "up", "every": "1d"}


def allot(*words, text=None):
    return subprocess.run([os.environ["ALLOT_PROGRAM"], *words], input=text, text=True, capture_output=True)


def mistakes(text):
    """What an editor would mark. To one, a date is text."""
    policy = json.loads(json.dumps(yaml.safe_load(text), default=str))
    return [error.message for error in VALIDATOR.iter_errors(policy)]


def resolved(node):
    while "$ref" in node:
        node = {**SCHEMA["definitions"][node["$ref"].rpartition("/")[2]], **{k: node[k] for k in node if k != "$ref"}}
    return node


def places(node=SCHEMA, path="", policy_with=lambda value: value):
    """Each part of the schema, with its path and a function that makes a policy with a given value there."""
    node = resolved(node)
    yield path, node, policy_with
    for choice in node.get("anyOf", []):
        yield from places(choice, path, policy_with)
    if "items" in node:
        yield from places(node["items"], path + "[]", lambda value: policy_with([value]))
    inside = node.get("properties", {})
    if isinstance(node.get("additionalProperties"), dict):
        inside = {ANY: node["additionalProperties"]}
    needed = {key: NEEDED[key] for key in node.get("required", [])}
    for key, child in inside.items():
        if path.count("/teams/") < 2:
            yield from places(child, f"{path}/{key}", lambda value, key=key: policy_with({**needed, key: value}))


class Schema(unittest.TestCase):
    def known_to_the_parser(self, policy):
        answer = allot("check", "-", text=json.dumps({"tiers": [ANY], **policy})).stderr
        self.assertRegex(answer, f"'{UNKNOWN}'.*; choose from ")
        return answer.strip().partition("; choose from ")[2].split(", ")

    def test_is_valid_and_is_what_the_program_prints(self):
        jsonschema.Draft7Validator.check_schema(SCHEMA)
        self.assertEqual(allot("schema").stdout, SCHEMA_FILE.read_text())

    def test_has_exactly_the_parsers_keys_and_choices(self):
        seen = []
        for path, node, policy_with in places():
            with self.subTest(path):
                if "properties" in node:
                    self.assertIs(node["additionalProperties"], False)
                    self.assertCountEqual(node["properties"], self.known_to_the_parser(policy_with({UNKNOWN: 1})))
                if "enum" in node:
                    self.assertCountEqual(node["enum"], self.known_to_the_parser(policy_with(UNKNOWN)))
            seen.append(path)
        self.assertIn("/teams/any/services/any/replicas/max", seen)

    def test_requires_only_what_the_parser_does(self):
        for path, node, policy_with in places():
            for key in node.get("required", []):
                with self.subTest(f"{path}/{key}"):
                    policy = policy_with({other: NEEDED[other] for other in node["required"] if other != key})
                    self.assertIn(f"'{key}' is missing", allot("check", "-", text=json.dumps(policy)).stderr)

    def test_describes_every_key(self):
        for path, node, _ in places():
            for key, child in node.get("properties", {}).items():
                self.assertIn("description", resolved(child), f"{path}/{key}")

    def test_accepts_each_example_which_says_where_it_is(self):
        examples = [file for file in ROOT.glob("examples/*/*.yaml") if allot("check", file).returncode == 0]
        self.assertGreaterEqual(len(examples), 5)
        for file in examples:
            with self.subTest(file):
                self.assertEqual(mistakes(file.read_text()), [])
                pointer = re.match(r"# yaml-language-server: \$schema=(.*)|", file.read_text())[1]
                self.assertEqual((file.parent / str(pointer)).resolve(), SCHEMA_FILE)

    def test_accepts_each_policy_in_the_manual_and_the_starting_one(self):
        pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
        blocks = [block for page in pages for block in re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)]
        blocks += [block + "teams: {a: }" for block in blocks]  # Some show only one section.
        policies = [block for block in blocks if allot("check", "-", text=block).returncode == 0]
        self.assertGreaterEqual(len(policies), 4)
        for policy in [*policies, allot("init", "-", "--gpus", "8").stdout.replace("\n    # ", "\n    ")]:
            self.assertEqual(mistakes(policy), [], policy)

    def test_accepts_the_short_forms(self):
        policy = """
            express:
            tiers: urgent
            contract: {grace: 90, min_runtime: 1 hour 30 min, max_min_runtime: "1-02:00:00"}
            teams:
              a:
              b: {guarantee: 12.5%, limit: {gpus: 8, until: 2027-03-01}, members: 1001, tiers: urgent}
              c: {tiers: [{urgent: }], services: {chat: {replicas: 2, cpus: 500m, memory: 1.5 GB}}}
            reservations: {name: 2027, team: a, nodes: n1}
        """
        self.assertEqual(allot("check", "-", text=policy).returncode, 0)
        self.assertEqual(mistakes(policy), [])

    def test_refuses_slips_that_the_parser_refuses(self):
        for team in ["{guarentee: 4}", "{guarantee: half}", "{guarantee: 2.5}", "{share: -1}", "{limit: [{pool: p}]}",
                     "{budget: {gpu_hours: 1, per: year}}", "{contract: {grace: soon}}", "{teams: {b: {shares: 1}}}",
                     "{services: {s: {replicas: 1, command: run it}}}", "{limit: [{gpus: 1, hours: morning}]}"]:
            with self.subTest(team):
                self.assertEqual(allot("check", "-", text=f"teams: {{a: {team}}}").returncode, 2)
                self.assertNotEqual(mistakes(f"teams: {{a: {team}}}"), [])


if __name__ == "__main__":
    unittest.main()
