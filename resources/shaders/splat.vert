#version 330
// One instance per splat, back to front. The maths is that of core/rendering/cpu/projection.py.
in vec2 corner;
in float splat;

uniform sampler2D bodies;  // geometry and constant colour, in four texels
uniform sampler2D harmonics;  // the other coefficients
uniform int harmonic_texels;
uniform mat4 cam_from_world;
uniform vec2 focal;
uniform vec2 principal;
uniform vec2 size;
uniform float depth_unit;

out vec2 offset;  // in standard deviations
flat out vec4 colour;

vec4 fetch(sampler2D table, int texels_per_splat, int texel) {
    int at = int(splat) * texels_per_splat + texel;
    int width = textureSize(table, 0).x;
    return texelFetch(table, ivec2(at % width, at / width), 0);
}

vec3 shade(vec3 constant, vec3 direction) {
    float x = direction.x, y = direction.y, z = direction.z;
    float xx = x * x, yy = y * y, zz = z * z;
    float basis[16] = float[](
        -0.48860251 * y, 0.48860251 * z, -0.48860251 * x,
        1.09254843 * x * y, -1.09254843 * y * z, 0.31539157 * (3.0 * zz - 1.0), -1.09254843 * x * z,
        0.54627422 * (xx - yy),
        -0.59004359 * y * (3.0 * xx - yy), 2.89061144 * x * y * z, -0.45704580 * y * (5.0 * zz - 1.0),
        0.37317633 * z * (5.0 * zz - 3.0), -0.45704580 * x * (5.0 * zz - 1.0), 1.44530572 * z * (xx - yy),
        -0.59004359 * x * (xx - 3.0 * yy), 0.0);
    vec3 sum = 0.5 + 0.28209479 * constant;
    for (int k = 0; k < 16; k += 4) {  // four RGB coefficients fill three texels
        int texel = k / 4 * 3;
        if (texel >= harmonic_texels) break;
        vec4 a = fetch(harmonics, harmonic_texels, texel), b = fetch(harmonics, harmonic_texels, texel + 1);
        vec4 c = fetch(harmonics, harmonic_texels, texel + 2);
        sum += basis[k] * a.xyz + basis[k + 1] * vec3(a.w, b.xy) + basis[k + 2] * vec3(b.zw, c.x) + basis[k + 3] * c.yzw;
    }
    return max(sum, 0.0);
}

void main() {
    vec4 first = fetch(bodies, 4, 0), second = fetch(bodies, 4, 1), third = fetch(bodies, 4, 2);
    vec3 point = (cam_from_world * vec4(first.xyz, 1.0)).xyz;
    float opacity = 1.0 / (1.0 + exp(-third.z));
    gl_Position = vec4(0.0, 0.0, 2.0, 1.0);
    if (point.z <= $near || max(abs(point.x), abs(point.y)) >= $max_slope * point.z || opacity <= $min_alpha) return;

    vec4 q = vec4(second.zw, third.xy);
    if (q == vec4(0.0)) return;
    q = normalize(q);
    mat3 turn = mat3(0.0, q.w, -q.z, -q.w, 0.0, q.y, q.z, -q.y, 0.0);
    mat3 axes = mat3(cam_from_world) * (mat3(1.0) + 2.0 * q.x * turn + 2.0 * turn * turn);
    vec2 slope = clamp(point.xy / point.z, (-$margin * size - principal) / focal, ((1.0 + $margin) * size - principal) / focal);
    vec3 scale = exp(vec3(first.w, second.xy)) / point.z;
    vec3 u = focal.x * scale * (vec3(1.0, 0.0, -slope.x) * axes);
    vec3 v = focal.y * scale * (vec3(0.0, 1.0, -slope.y) * axes);

    float xx = dot(u, u), xy = dot(u, v), yy = dot(v, v);
    vec3 normal = cross(u, v);
    float major = 0.5 * (xx + yy) + length(vec2(0.5 * (xx - yy), xy));
    float minor = dot(normal, normal) / max(major, 1e-20);
    float angle = 0.5 * atan(2.0 * xy, xx - yy + 1e-20);
    offset = corner * sqrt(2.0 * log(opacity / $min_alpha));
    vec2 along = offset * sqrt(vec2(major, minor) + $dilation);
    vec2 pixel = focal * point.xy / point.z + principal + mat2(cos(angle), sin(angle), -sin(angle), cos(angle)) * along;
    gl_Position = vec4((2.0 * pixel / size - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
    vec3 constant = vec3(third.w, fetch(bodies, 4, 3).xy);
    colour = vec4(depth_unit > 0.0 ? vec3(point.z / depth_unit) : shade(constant, normalize(point * mat3(cam_from_world))), opacity);
}
