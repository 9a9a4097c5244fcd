"""CANOR's encoder and compass in PyTorch, on a batch of clouds."""

import math
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from benchmarks.baselines.canor_voxels import squared_radius
from benchmarks.baselines.transformer import DEVICE, Params, dense, fourier, mlp, unstacked
from jaxgen.canor.config import SIZE, EncoderConfig
from jaxgen.canor.model.blobs import Cloud, Identity, Pose
from jaxgen.canor.model.encoder import LARGEST, RANGE, SMALLEST, STEP, Encoding

_FREQUENCIES = torch.tensor([2.5, 5.0, 10.0], device=DEVICE)
_UNTURNED = torch.tensor([1.0, 0, 0, 0, 1, 0], device=DEVICE)

State = tuple[Tensor, Pose, Tensor]
"""The blobs' tokens, their pose, and their scales before those are bounded."""


def length(vectors: Tensor) -> Tensor:
    return ((vectors * vectors).sum(-1) + 1e-10).sqrt()


def encode_positions(points: Tensor) -> Tensor:
    return torch.cat([points, fourier(points, _FREQUENCIES)], -1)


def closeness(queries: Tensor, points: Tensor) -> Tensor:
    """Greatest at each query's nearest point."""
    return torch.baddbmm(-(points * points).sum(-1)[:, None] / 2, queries, points.mT)


def rows_of(values: Tensor, index: Tensor) -> Tensor:
    """`values[b, index[b]]` for each b, by `index_select`, whose gradient is the quickest."""
    starts = torch.arange(len(values), device=DEVICE)[:, None] * values.shape[1]
    rows = values.flatten(0, 1).index_select(0, (index.flatten(1) + starts).flatten())
    return rows.unflatten(0, index.shape)


def _norm(params: Params, inputs: Tensor) -> Tensor:
    return F.rms_norm(inputs, inputs.shape[-1:], params["scale"], eps=1e-6)


def _apply(matrix: Tensor, vector: Tensor) -> Tensor:
    return (matrix * vector[..., None, :]).sum(-1)


def _scale(size: Tensor) -> Tensor:
    return SMALLEST * torch.exp(math.log(LARGEST / SMALLEST) * size.sigmoid())


def _moved(pose: Pose, shift: Tensor, axes: Tensor) -> Pose:
    x, y = (_UNTURNED + axes / 4).chunk(2, -1)
    x = x / length(x)[..., None]
    z = torch.linalg.cross(x, y)
    z = z / length(z)[..., None]
    turn = torch.stack([x, torch.linalg.cross(z, x), z], -1)
    return Pose(pose.position + STEP / 4 * _apply(pose.rotation, shift), pose.rotation @ turn)


def point_features(params: Params, cloud: Cloud, gamma: Tensor, config: EncoderConfig) -> Tensor:
    points, normals = cloud
    near = closeness(points, points).topk(config.neighbours, sorted=False).indices.mT
    spacing = SIZE * (config.neighbours / points.shape[1] / 3) ** 0.5
    offset = (rows_of(points, near) - points[:, None]) / spacing
    own, other = normals[:, None], rows_of(normals, near)
    pairs = (own, other), (own, offset), (other, offset)
    products = [(a * b).sum(-1, keepdim=True) for a, b in pairs]
    relations = torch.cat([offset, other - own, *products], -1)

    features = dense(params["embed"], torch.cat([gamma, normals], -1))
    for layer in unstacked(params["layers"]):
        inputs = _norm(layer["norm"], features)
        own, other = dense(layer["own"], inputs), dense(layer["other"], inputs)
        edges = F.relu(rows_of(other, near) - own[:, None] + dense(layer["place"], relations))
        weights = dense(layer["weigh"], edges).softmax(1).tile(edges.shape[-1] // config.heads)
        hidden = F.relu(dense(layer["mix"], (weights * edges).sum(1)) + own)
        features = features + dense(layer["out"], hidden)
    return _norm(params["norm"], features)


def _claims(params: Params, state: State, cloud: Cloud, features: Tensor) -> Tensor:
    tokens, pose, size = state
    inputs = _norm(params["norm"], tokens)
    logits = (dense(params["query"], inputs) * (features.shape[-1] ** -0.5 / 2)) @ features.mT
    bias, sharpness, outward = dense(params["terms"], inputs).split(1, -1)
    radius = squared_radius(pose, _scale(size), cloud.points)
    level = (cloud.points * cloud.normals).sum(-1)[:, None]
    height = torch.baddbmm(level, pose.position, cloud.normals.mT, alpha=-1)
    nearness = -4 * F.softplus(1 + sharpness / 2) * torch.log1p(radius / 6)
    return (logits + bias + nearness + outward / STEP * height).log_softmax(1)


def _attention(claims: Tensor) -> tuple[Tensor, Tensor]:
    """Each blob's weights over the points, and its share of them all."""
    shares = claims.exp()
    total = shares.sum(-1, keepdim=True)
    return (shares + 1e-8) / (total + 1e-8 * shares.shape[-1]), total / shares.shape[-1]


def _seen_from(pose: Pose, means: Tensor) -> Tensor:
    """`means` is (batch, blobs, views, 24)."""
    position, rotation = pose.position[:, :, None], pose.rotation[:, :, None]
    first, second = means[..., :6].unflatten(-1, (2, 3)), means[..., 6:].unflatten(-1, (2, 3, 3))
    centre, normal = first.unbind(-2)
    second = second - first[..., None] * centre[..., None, None, :]
    square, bulge = (rotation.mT[:, :, None] @ second @ rotation[:, :, None]).flatten(-2).unbind(-2)
    spread = square[..., ::4].sum(-1, keepdim=True) + 1e-4
    shape = 3 * square / spread
    parts = [_apply(rotation.mT, centre - position) / STEP, 2 * _apply(rotation.mT, normal)]
    parts += [shape[..., :3], torch.log(spread / STEP**2), shape[..., 4:]]
    return torch.cat([*parts, 3 * bulge * spread.rsqrt()], -1)


def blob_round(
    layer: Params, state: State, cloud: Cloud, keys: Tensor, values: Tensor, heads: int
) -> tuple[State, Tensor]:
    tokens, pose, size = state
    count, features = tokens.shape[1], values[..., 24:]
    claims = _claims(layer["claims"], state, cloud, features)
    won, share = _attention(claims)
    owned = won @ values
    pose = Pose(owned[..., :3], pose.rotation)

    asked = dense(layer["look"], _norm(layer["n0"], tokens))
    precision = torch.exp(asked[..., :1] / 4) / RANGE**2
    focus = pose.position + STEP * _apply(pose.rotation, asked[..., 1:4])
    query = [asked[..., 4:] * features.shape[-1] ** -0.5, precision * focus, -precision / 2]
    pooled = torch.stack([owned, (torch.cat(query, -1) @ keys.mT).softmax(-1) @ values], 2)
    seen = torch.cat([_seen_from(pose, pooled[..., :24]), pooled[..., 24:]], -1)

    others = pose.position[:, None] - pose.position[:, :, None]
    others = others / (length(others)[..., None] + STEP / 2)
    links = layer["links"].unflatten(0, (3, count)).transpose(0, 1)
    bearings = 3 * (links @ others @ pose.rotation).flatten(-2)
    own = [encode_positions(pose.position), pose.rotation.flatten(-2), size]
    inputs = torch.cat([seen.flatten(-2), bearings, *own, torch.log(count * share + 0.02)], -1)
    tokens = tokens + dense(layer["gather"], inputs)

    projected = dense(layer["project"], _norm(layer["n1"], tokens))
    heard = F.scaled_dot_product_attention(
        *projected.unflatten(-1, (3, heads, -1)).permute(2, 0, 3, 1, 4)
    )
    tokens = tokens + dense(layer["mix"], heard.transpose(1, 2).flatten(-2))
    tokens = tokens + mlp(layer["mlp"], _norm(layer["n2"], tokens))

    change = dense(layer["move"], _norm(layer["n3"], tokens))
    moved = _moved(pose, change[..., :3], change[..., 3:9] + bearings[..., :6] / 2)
    return (tokens, moved, size + change[..., 9:] / 8), claims


def read_blobs(
    params: Params, state: State, cloud: Cloud, features: Tensor, gamma: Tensor
) -> tuple[Pose, Identity, Tensor]:
    claims = _claims(params["claims"], state, cloud, features)
    attention, tokens = _attention(claims)[0], _norm(params["norm"], state[0])
    places = attention @ gamma
    phi = F.relu(dense(params["phi"], torch.cat([features, gamma], -1)))

    def head(name: str, pooled: Tensor) -> Tensor:
        hidden = dense(params[name], torch.cat([pooled, tokens], -1))
        return dense(params[f"{name}_out"], F.silu(hidden))

    change, own = head("pose", places), head("identity", attention @ phi)
    pose = _moved(Pose(places[..., :3], state[1].rotation), change[..., :3], change[..., 3:])
    opacity = 0.01 + 0.99 * torch.sigmoid(1 + own[..., 3])
    feature = own[..., 4:] + dense(params["feature"], params["codebook"])
    return pose, Identity(_scale(state[2] + own[..., :3] / 4), opacity, feature), claims


def encode(
    params: Params,
    cloud: Cloud,
    anchors: Tensor,
    config: EncoderConfig,
    fast: Callable[[Callable], Callable],
) -> Encoding:
    """The encoder with rounds, and anisotropic blobs. `fast` may compile each of its stages."""
    points, normals = cloud
    gamma = encode_positions(points)
    features = fast(point_features)(params["points"], cloud, gamma, config)
    outer = [(a[..., None] * points[..., None, :]).flatten(-2) for a in cloud]
    keys = torch.cat([features, points, (points * points).sum(-1, keepdim=True)], -1)
    values = torch.cat([points, normals, *outer, features], -1)

    def each(one: Tensor) -> Tensor:
        return one.expand(len(points), *one.shape).contiguous()

    start = params["start"]
    pose = _moved(Pose(anchors, torch.eye(3, device=DEVICE)), start[:, :3], start[:, 3:9])
    state = each(params["codebook"]), Pose(*map(each, pose)), each(start[:, 9:] + 0.2)
    earlier = []
    for layer in unstacked(params["rounds"]):
        state, claims = fast(blob_round)(layer, state, cloud, keys, values, config.heads)
        earlier.append(claims)
    pose, identity, claims = fast(read_blobs)(params, state, cloud, features, gamma)
    return Encoding(pose, identity, features, torch.stack([*earlier, claims], 1))


def uprightness(params: Params, cloud: Cloud) -> Tensor:
    hidden = torch.cat([encode_positions(cloud.points), cloud.normals], -1)
    for name in ("point_0", "point_1"):
        hidden = F.relu(dense(params[name], hidden))
    return dense(params["score"], F.relu(dense(params["pooled"], 4 * hidden.mean(-2))))[..., 0]
