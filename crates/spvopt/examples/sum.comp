#version 450
#extension GL_EXT_control_flow_attributes : require

// Adds up runs of TERMS numbers. sum.spvasm is glslang's unoptimized output for it.

layout(local_size_x = 64) in;
layout(constant_id = 0) const uint TERMS = 4;
layout(constant_id = 1) const bool AVERAGE = false;
layout(set = 0, binding = 0) readonly buffer Source { float source[]; };
layout(set = 0, binding = 1) writeonly buffer Target { float target[]; };

void main() {
    float sum = 0.0;
    [[unroll]] for (uint term = 0; term < TERMS; ++term) {
        sum += source[gl_GlobalInvocationID.x * TERMS + term];
    }
    target[gl_GlobalInvocationID.x] = AVERAGE ? sum / float(TERMS) : sum;
}
