#version 330
// Splats are blended in floats, since bytes would round at every layer. This puts the result on the screen.
in vec2 place;
uniform sampler2D blended;
uniform sampler2D depth_colours;
uniform float depth_unit;
uniform sampler2D panorama;
uniform mat3 sky_from_place;
uniform float has_sky;
out vec4 pixel;

const float PI = 3.14159265;

vec3 sky() {  // as core/scene/sky.py lays it out
    vec3 ray = sky_from_place * vec3(place, 1.0);
    return textureLod(panorama, vec2(0.5 + 0.5 * atan(ray.y, ray.x) / PI, atan(length(ray.xy), ray.z) / PI), 0.0).rgb;
}

void main() {
    vec4 sum = texture(blended, place);
    vec3 depth = sum.a * texture(depth_colours, vec2(sum.r / (sum.r + sum.a + 1e-20), 0.5)).rgb;
    if (has_sky > 0.0) sum.rgb += (1.0 - sum.a) * sky();
    pixel = vec4(depth_unit > 0.0 ? depth : sum.rgb, 1.0);
}
