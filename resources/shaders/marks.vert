#version 330
in vec3 position;
in vec3 rgb;

uniform mat4 cam_from_world;
uniform vec2 focal;
uniform vec2 principal;
uniform vec2 size;
uniform vec2 nudge;
uniform float point_size;

out vec3 colour;

void main() {
    vec3 point = (cam_from_world * vec4(position, 1.0)).xyz;
    vec2 scaled = focal * point.xy + (principal + nudge) * point.z;
    gl_Position = vec4((2.0 * scaled / size - point.z) * vec2(1.0, -1.0), point.z - 2.0 * $near, point.z);
    gl_PointSize = point_size;
    colour = rgb;
}
