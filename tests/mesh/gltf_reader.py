"""Reads and poses a GLB by the specification alone, sharing no code with jaxgen."""

import json
import struct

import numpy as np


class Glb:
    def __init__(self, content):
        magic, version, total, length, kind = struct.unpack_from("<4sIII4s", content)
        assert (magic, version, total, kind) == (b"glTF", 2, len(content), b"JSON")
        assert length % 4 == total % 4 == 0
        self.json = json.loads(content[20 : 20 + length].decode())
        self.binary = content[28 + length :]
        assert struct.unpack_from("<I4s", content, 20 + length) == (len(self.binary), b"BIN\0")
        self.named = {node.get("name"): i for i, node in enumerate(self.json.get("nodes", []))}

    def view(self, index):
        view = self.json["bufferViews"][index]
        assert view["byteOffset"] % 4 == 0
        return self.binary[view["byteOffset"] :][: view["byteLength"]]

    def array(self, index):
        accessor = self.json["accessors"][index]
        kind = {5123: "<u2", 5125: "<u4", 5126: "<f4"}[accessor["componentType"]]
        width = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}[accessor["type"]]
        values = np.frombuffer(self.view(accessor["bufferView"]), kind)
        return values.reshape(accessor["count"], width)

    def image(self, info):
        source = self.json["textures"][info["index"]]["source"]
        return self.view(self.json["images"][source]["bufferView"])

    def tracks(self):
        """(node, path, times, values) of the one animation."""
        (animation,) = self.json["animations"]
        for channel in animation["channels"]:
            sampler, target = animation["samplers"][channel["sampler"]], channel["target"]
            times, values = self.array(sampler["input"])[:, 0], self.array(sampler["output"])
            yield target["node"], target["path"], times, values

    def world(self, time=None):
        """Each node's matrix at the time of a key, or with no animation playing."""
        nodes, matrices = [dict(node) for node in self.json["nodes"]], {}
        for node, path, times, values in self.tracks() if time is not None else ():
            (nodes[node][path],) = values[np.isclose(times, time)]

        def visit(index, above):
            x, y, z, w = nodes[index].get("rotation", (0, 0, 0, 1))
            cross, local = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]]), np.eye(4)
            local[:3, :3] += 2 * w * cross + 2 * cross @ cross
            local[:3, :3] *= nodes[index].get("scale", 1)
            local[:3, 3] = nodes[index].get("translation", 0)
            matrices[index] = above @ local
            for child in nodes[index].get("children", ()):
                visit(child, matrices[index])

        for root in self.json["scenes"][self.json["scene"]]["nodes"]:
            visit(root, np.eye(4))
        return matrices

    def primitives(self, name):
        return self.json["meshes"][self.json["nodes"][self.named[name]]["mesh"]]["primitives"]

    def triangles(self, name, time=None):
        world, node, found = self.world(time), self.json["nodes"][self.named[name]], []
        for primitive in self.primitives(name):
            columns = {key: self.array(index) for key, index in primitive["attributes"].items()}
            points = np.insert(columns["POSITION"], 3, 1, axis=1)[..., None]
            matrix = world[self.named[name]]
            if "skin" in node:
                skin = self.json["skins"][node["skin"]]
                unbind = self.array(skin["inverseBindMatrices"]).reshape(-1, 4, 4).swapaxes(1, 2)
                bones = np.array([world[joint] for joint in skin["joints"]]) @ unbind
                matrix = np.einsum("vk,vkab->vab", columns["WEIGHTS_0"], bones[columns["JOINTS_0"]])
            found.append((matrix @ points)[self.array(primitive["indices"]).reshape(-1, 3), :3, 0])
        return np.concatenate(found)
