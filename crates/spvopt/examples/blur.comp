#version 450
#extension GL_EXT_control_flow_attributes : require

// A five-tap blur along a row of samples. blur.spvasm is glslang's unoptimized output for it.

layout(local_size_x = 64) in;
layout(set = 0, binding = 0) readonly buffer Source { float source[]; };
layout(set = 0, binding = 1) writeonly buffer Target { float target[]; };
layout(push_constant) uniform Row { int width; };

const int RADIUS = 2;

float weight(int distance) {
    if (distance == 0) return 0.375;
    return distance == 1 ? 0.25 : 0.0625;
}

float sample_at(int x) {
    return source[clamp(x, 0, width - 1)];
}

void main() {
    int x = int(gl_GlobalInvocationID.x);
    if (x >= width) return;

    float sum = 0.0;
    [[unroll]] for (int offset = -RADIUS; offset <= RADIUS; ++offset) {
        sum += weight(abs(offset)) * sample_at(x + offset);
    }
    target[x] = sum;
}
