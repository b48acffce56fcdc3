// One rectangle of one image. Each is given as left, top, right and bottom.

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) in_image: vec2f,
}

@group(0) @binding(0) var image: texture_2d<f32>;
@group(0) @binding(1) var smoothly: sampler;

@vertex
fn corner(@builtin(vertex_index) index: u32, @location(0) on_screen: vec4f, @location(1) in_image: vec4f) -> Corner {
    let is_far = vec2(index % 2u == 1u, index >= 2u);
    let at = select(on_screen.xy, on_screen.zw, is_far);
    return Corner(vec4(2.0 * at.x - 1.0, 1.0 - 2.0 * at.y, 0.0, 1.0), select(in_image.xy, in_image.zw, is_far));
}

@fragment
fn pixel(corner: Corner) -> @location(0) vec4f {
    return textureSample(image, smoothly, corner.in_image);
}
