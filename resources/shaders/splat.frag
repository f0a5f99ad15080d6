#version 330
in vec2 offset;
flat in vec4 colour;
out vec4 blended;

void main() {
    float alpha = min(colour.a * exp(-0.5 * dot(offset, offset)), $max_alpha);
    if (alpha <= $min_alpha) discard;
    blended = vec4(colour.rgb * alpha, alpha);
}
