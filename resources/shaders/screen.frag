#version 330
// Splats are blended in floats, since bytes would round at every layer. This puts the result on the screen.
in vec2 place;
uniform sampler2D blended;
uniform sampler2D depth_colours;
uniform float depth_unit;
out vec4 pixel;

void main() {
    vec4 sum = texture(blended, place);
    vec3 depth = sum.a * texture(depth_colours, vec2(sum.r / (sum.r + sum.a + 1e-20), 0.5)).rgb;
    pixel = vec4(depth_unit > 0.0 ? depth : sum.rgb, 1.0);
}
