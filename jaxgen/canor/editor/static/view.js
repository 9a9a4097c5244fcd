// Draws the skinned mesh, and finds what lies under the pointer. y is up.

export const add = (a, b, times = 1) => a.map((x, i) => x + times * b[i]);
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [0, 1, 2].map((i) => a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3]);

export function unpack(text, Kind = Float32Array) {
  return new Kind(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
}

/** A point after one blob's map, which is three rows of four. */
export function carried(maps, blob, point) {
  return [0, 4, 8].map((row) => dot(maps.subarray(12 * blob + row), point) + maps[12 * blob + row + 3]);
}

const FOCAL = 3.2;
const WIDTHS = { position: 3, colour: 3, blobs: 4, weights: 4, uv: 2 };
const VERTEX = `#version 300 es
in vec3 position, colour; in vec4 blobs, weights; in vec2 uv;
uniform highp sampler2D maps; uniform mat3 axes; uniform vec3 eye; uniform vec2 zoom;
out vec3 seen, tint; out vec2 place;
void main() {
  vec3 moved = vec3(0);
  for (int i = 0; i < 4; i++) for (int row = 0; row < 3; row++)
    moved[row] += weights[i] * dot(texelFetch(maps, ivec2(row, blobs[i]), 0), vec4(position, 1));
  seen = (moved - eye) * axes; tint = colour; place = uv;
  gl_Position = vec4(zoom * seen.xy, -1.001 * seen.z - 0.1, -seen.z);
}`;
const FRAGMENT = `#version 300 es
precision highp float;
in vec3 seen, tint; in vec2 place; uniform sampler2D image; uniform bool cutout; out vec4 pixel;
void main() {
  vec3 normal = normalize(cross(dFdx(seen), dFdy(seen)));
  vec4 texel = texture(image, place);
  if (cutout && texel.a < 0.5) discard;
  float light = 0.35 + 0.75 * max(dot(normal, normalize(vec3(-0.4, 0.6, 0.8))), 0.0);
  pixel = vec4(texel.rgb * pow(tint * light, vec3(1.0 / 2.2)), 1);
}`;

export class View {
  constructor(canvas, mesh) {
    const gl = (this.gl = canvas.getContext("webgl2"));
    if (!gl) throw new Error("This browser has no WebGL 2.");
    this.canvas = canvas;
    this.program = gl.createProgram();
    for (const [kind, source] of [[gl.VERTEX_SHADER, VERTEX], [gl.FRAGMENT_SHADER, FRAGMENT]]) {
      const shader = gl.createShader(kind);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(this.program, shader);
    }
    gl.linkProgram(this.program);
    gl.useProgram(this.program);
    gl.enable(gl.DEPTH_TEST);
    this.mapTexture = gl.createTexture();
    this.parts = mesh.parts.map((part) => this.upload(part));
    this.ready = Promise.all(this.parts.map((part) => part.ready));
    const [low, high] = mesh.box;
    const tall = high[1] - low[1] > high[2] - low[2];
    this.target = add(low, high).map((x) => x / 2);
    this.distance = 0.62 * FOCAL * Math.hypot(...add(high, low, -1));
    [this.azimuth, this.elevation] = [tall ? 0.45 : 1.1, 0.2];
  }

  upload(part) {
    const gl = this.gl;
    const own = { faces: unpack(part.faces, Uint32Array), cutout: part.cutout };
    gl.bindVertexArray((own.arrays = gl.createVertexArray()));
    for (const [name, width] of Object.entries(WIDTHS)) {
      const slot = gl.getAttribLocation(this.program, name);
      gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
      gl.bufferData(gl.ARRAY_BUFFER, (own[name] = unpack(part[name])), gl.STATIC_DRAW);
      gl.enableVertexAttribArray(slot);
      gl.vertexAttribPointer(slot, width, gl.FLOAT, false, 0, 0);
    }
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, own.faces, gl.STATIC_DRAW);
    own.texture = gl.createTexture();
    const fill = (source) => {
      gl.bindTexture(gl.TEXTURE_2D, own.texture);
      gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, source);
      gl.generateMipmap(gl.TEXTURE_2D);
    };
    fill(new ImageData(new Uint8ClampedArray(4).fill(255), 1));
    if (part.image) {
      const image = Object.assign(new Image(), { src: part.image });
      own.ready = image.decode().then(() => fill(image), console.warn);
    }
    return own;
  }

  /** The camera's right, up and backward axes. */
  get axes() {
    const [a, e] = [this.azimuth, this.elevation];
    const right = [Math.cos(a), 0, -Math.sin(a)];
    const back = [Math.sin(a) * Math.cos(e), Math.sin(e), Math.cos(a) * Math.cos(e)];
    return [right, cross(back, right), back];
  }

  get eye() {
    return add(this.target, this.axes[2], this.distance);
  }

  /** Pixels that a unit spans at a depth of one. */
  get scale() {
    return (FOCAL * Math.min(this.canvas.clientWidth, this.canvas.clientHeight)) / 2;
  }

  /** A point's pixel, and its depth. */
  project(point) {
    const [x, y, z] = this.axes.map((axis) => dot(axis, add(point, this.eye, -1)));
    const { clientWidth, clientHeight } = this.canvas;
    return [clientWidth / 2 - (this.scale * x) / z, clientHeight / 2 + (this.scale * y) / z, -z];
  }

  unproject(x, y, depth) {
    const [right, up, back] = this.axes;
    const { clientWidth, clientHeight } = this.canvas;
    const across = add(add(this.eye, back, -depth), right, ((x - clientWidth / 2) * depth) / this.scale);
    return add(across, up, ((clientHeight / 2 - y) * depth) / this.scale);
  }

  draw(maps) {
    const { gl, canvas } = this;
    const uniform = (name) => gl.getUniformLocation(this.program, name);
    const size = [canvas.clientWidth, canvas.clientHeight];
    [canvas.width, canvas.height] = size.map((side) => side * devicePixelRatio);
    gl.viewport(0, 0, canvas.width, canvas.height);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.activeTexture(gl.TEXTURE1);
    gl.bindTexture(gl.TEXTURE_2D, this.mapTexture);
    for (const filter of [gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER]) {
      gl.texParameteri(gl.TEXTURE_2D, filter, gl.NEAREST);
    }
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA32F, 3, maps.length / 12, 0, gl.RGBA, gl.FLOAT, maps);
    gl.activeTexture(gl.TEXTURE0);
    gl.uniform1i(uniform("maps"), 1);
    gl.uniformMatrix3fv(uniform("axes"), false, this.axes.flat());
    gl.uniform3fv(uniform("eye"), this.eye);
    gl.uniform2fv(uniform("zoom"), size.map((side) => (2 * this.scale) / side));
    for (const part of this.parts) {
      gl.bindVertexArray(part.arrays);
      gl.bindTexture(gl.TEXTURE_2D, part.texture);
      gl.uniform1i(uniform("cutout"), part.cutout);
      gl.drawElements(gl.TRIANGLES, part.faces.length, gl.UNSIGNED_INT, 0);
    }
  }

  /** Each of a part's points as x and y in pixels from (x, y), and its depth. */
  onScreen(part, maps, x, y) {
    const { position, blobs, weights } = part;
    const [eye, axes, scale, out] = [this.eye, this.axes, this.scale, new Float32Array(position.length)];
    const [left, top] = [this.canvas.clientWidth / 2 - x, this.canvas.clientHeight / 2 - y];
    for (let v = 0; 3 * v < position.length; v++) {
      const p = [-eye[0], -eye[1], -eye[2]];
      for (let i = 4 * v; i < 4 * v + 4; i++) {
        for (let row = 0, m = 12 * blobs[i]; row < 3; row++, m += 4) {
          const turned = maps[m] * position[3 * v] + maps[m + 1] * position[3 * v + 1] + maps[m + 2] * position[3 * v + 2];
          p[row] += weights[i] * (turned + maps[m + 3]);
        }
      }
      const depth = -dot(axes[2], p);
      out.set([left + (scale * dot(axes[0], p)) / depth, top - (scale * dot(axes[1], p)) / depth, depth], 3 * v);
    }
    return out;
  }

  /** The strongest blob and the depth of the surface under a pixel, or within a few of it. */
  pick(maps, x, y) {
    let [hit, near] = [{ depth: Infinity }, { gap: 10 }];
    for (const part of this.parts) {
      const [s, faces] = [this.onScreen(part, maps, x, y), part.faces];
      const area = (a, b) => s[3 * a] * s[3 * b + 1] - s[3 * b] * s[3 * a + 1];
      for (let f = 0; f < faces.length; f += 3) {
        const [a, b, c] = [faces[f], faces[f + 1], faces[f + 2]];
        const shares = [area(b, c), area(c, a), area(a, b)];
        const whole = shares[0] + shares[1] + shares[2];
        const gap = Math.hypot(s[3 * a], s[3 * a + 1]);
        if (gap < near.gap) near = { gap, depth: s[3 * a + 2], blob: part.blobs[4 * a] };
        if (!whole || shares.some((share) => share / whole < 0)) continue;
        const depth = dot(shares, [a, b, c].map((v) => s[3 * v + 2])) / whole;
        if (depth > 0 && depth < hit.depth) {
          const sizes = shares.map(Math.abs);
          hit = { depth, blob: part.blobs[4 * [a, b, c][sizes.indexOf(Math.max(...sizes))]] };
        }
      }
    }
    return [hit, near].find((found) => "blob" in found);
  }
}
