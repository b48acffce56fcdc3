// One rectangle of one image. Each is given as left, top, right and bottom.

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) in_image: vec2f,
    @location(1) is_dark: f32,
}

@group(0) @binding(0) var image: texture_2d<f32>;
@group(0) @binding(1) var smoothly: sampler;

@vertex
fn corner(@builtin(vertex_index) index: u32, @location(0) on_screen: vec4f, @location(1) in_image: vec4f,
          @location(2) is_dark: vec4f) -> Corner {
    let is_far = vec2(index % 2u == 1u, index >= 2u);
    let at = select(on_screen.xy, on_screen.zw, is_far);
    return Corner(vec4(2.0 * at.x - 1.0, 1.0 - 2.0 * at.y, 0.0, 1.0), select(in_image.xy, in_image.zw, is_far), is_dark.x);
}

@fragment
fn pixel(corner: Corner) -> @location(0) vec4f {
    let day = textureSample(image, smoothly, corner.in_image);
    // As `darken` in `render/frame.rs`, for premultiplied colour.
    let swapped = clamp(day.rgb + day.a - dot(day.rgb, vec3(38.0, 75.0, 15.0) / 64.0), vec3(0.0), vec3(day.a));
    return mix(day, vec4(27.0 / 255.0 * day.a + swapped * 103.0 / 128.0, day.a), corner.is_dark);
}
