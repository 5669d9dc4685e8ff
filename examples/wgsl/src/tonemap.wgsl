@group(0) @binding(0) var<storage, read_write> pixels: array<vec4f>;

fn compress(level: f32) -> f32 {
    if level <= 0.0 {
        return 0.0;
    }
    return level / (level + 1.0);
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    var pixel = pixels[id.x];
    pixel.r = compress(pixel.r);
    pixel.a = 1.0;
    pixels[id.x] = pixel;
}
