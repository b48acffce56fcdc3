//! Presenting through wgpu: each image is uploaded once, and after that only placed and scaled.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;
use wgpu::util::DeviceExt;
use wgpu::{CurrentSurfaceTexture, TextureFormat};
use winit::window::Window;

use crate::geometry::{PixelSize, ScreenRect};
use crate::render::{Frame, Pixmap, Sprite};

pub struct Gpu {
    instance: wgpu::Instance,
    adapter: wgpu::Adapter,
    device: wgpu::Device,
    queue: wgpu::Queue,
    /// It is set by any error, and when the device is lost.
    has_failed: Arc<AtomicBool>,
}

impl Gpu {
    /// A software adapter is slower than softbuffer, so it is taken only if `any` will do.
    pub fn find(any: bool) -> Result<Self> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        Self::among(instance, any, None)
    }

    fn among(
        instance: wgpu::Instance,
        any: bool,
        compatible_surface: Option<&wgpu::Surface<'_>>,
    ) -> Result<Self> {
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::LowPower,
            compatible_surface,
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options))?;
        ensure!(
            any || adapter.get_info().device_type != wgpu::DeviceType::Cpu,
            "the only adapter is software"
        );
        let needs = wgpu::DeviceDescriptor {
            required_limits: wgpu::Limits::downlevel_defaults().using_resolution(adapter.limits()),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&needs))?;
        let has_failed = Arc::new(AtomicBool::new(false));
        let (on_error, on_loss) = (has_failed.clone(), has_failed.clone());
        device.on_uncaptured_error(Arc::new(move |_| on_error.store(true, Ordering::Relaxed)));
        device.set_device_lost_callback(move |_, _| on_loss.store(true, Ordering::Relaxed));
        Ok(Self { instance, adapter, device, queue, has_failed })
    }

    fn check(&self) -> Result<()> {
        ensure!(!self.has_failed.load(Ordering::Relaxed), "the GPU has failed");
        Ok(())
    }
}

/// Where on the screen, and where in the image, each from 0 to 1.
type Quad = [[f32; 4]; 2];

pub struct GpuPresenter {
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
    /// The size that the surface is set up for.
    configured: Option<PixelSize>,
    pipeline: wgpu::RenderPipeline,
    sampler: wgpu::Sampler,
    /// They are kept by version. A texture lives as long as its image, so the tiles' budget holds here too.
    textures: FxHashMap<u64, (Weak<Pixmap>, wgpu::BindGroup)>,
    window: Arc<Window>,
    gpu: Gpu,
}

impl GpuPresenter {
    pub fn new(mut gpu: Gpu, window: Arc<Window>) -> Result<Self> {
        let surface = gpu.instance.create_surface(window.clone())?;
        // Only this thread may make a surface, so the adapter was chosen without. A laptop may have another.
        if !gpu.adapter.is_surface_supported(&surface) {
            gpu = Gpu::among(gpu.instance.clone(), false, Some(&surface))?;
        }
        let abilities = surface.get_capabilities(&gpu.adapter);
        let mut configuration = surface
            .get_default_config(&gpu.adapter, 1, 1)
            .context("the adapter cannot draw in this window")?;
        // It must not be an sRGB format, so that pixels pass through unchanged and blend as Skia blends them.
        let plain = abilities
            .formats
            .iter()
            .find(|format| matches!(format, TextureFormat::Bgra8Unorm | TextureFormat::Rgba8Unorm));
        configuration.format = *plain.context("the window has no plain 8-bit format")?;
        // Both are free of tearing, and the first never makes the input thread wait.
        let has_mailbox = abilities.present_modes.contains(&wgpu::PresentMode::Mailbox);
        configuration.present_mode =
            if has_mailbox { wgpu::PresentMode::Mailbox } else { wgpu::PresentMode::Fifo };

        let module = &gpu.device.create_shader_module(wgpu::include_wgsl!("place.wgsl"));
        let attributes = &wgpu::vertex_attr_array![0 => Float32x4, 1 => Float32x4];
        let quads = wgpu::VertexBufferLayout {
            array_stride: size_of::<Quad>() as u64,
            step_mode: wgpu::VertexStepMode::Instance,
            attributes,
        };
        let blend = Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
        let target = wgpu::ColorTargetState {
            format: configuration.format,
            blend,
            write_mask: wgpu::ColorWrites::ALL,
        };
        let pipeline = gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[Some(quads)],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(target)],
            }),
            primitive: wgpu::PrimitiveState {
                topology: wgpu::PrimitiveTopology::TriangleStrip,
                ..Default::default()
            },
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        let linear = wgpu::FilterMode::Linear;
        let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: linear,
            min_filter: linear,
            ..Default::default()
        });
        gpu.check()?;
        Ok(Self {
            surface,
            configuration,
            configured: None,
            pipeline,
            sampler,
            textures: FxHashMap::default(),
            window,
            gpu,
        })
    }

    /// After an error the presenter is of no further use.
    pub fn present(&mut self, frame: &Frame) -> Result<()> {
        let Some(target) = self.next_target(frame.size)? else { return Ok(()) };
        self.textures.retain(|_, (image, _)| image.strong_count() > 0);
        let shown: Vec<_> = frame
            .board
            .iter()
            .chain(&frame.ink)
            .chain(&frame.overlays)
            .filter_map(|sprite| Some((sprite.image.as_ref()?, quad(sprite, frame))))
            .collect();
        shown.iter().for_each(|(image, _)| self.upload(image));

        let (device, quads) = (&self.gpu.device, shown.iter().map(|shown| shown.1).collect::<Vec<_>>());
        let contents: &[u8] = bytemuck::cast_slice(&quads);
        // `create_buffer_init` would panic on a lost device.
        let usage = wgpu::BufferUsages::VERTEX | wgpu::BufferUsages::COPY_DST;
        let quads = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: size_of_val(contents) as u64,
            usage,
            mapped_at_creation: false,
        });
        self.gpu.queue.write_buffer(&quads, 0, contents);
        let (mut encoder, view) = (
            device.create_command_encoder(&Default::default()),
            &target.texture.create_view(&Default::default()),
        );
        let paper = f64::from(frame.paper() as u8) / 255.0;
        let ops = wgpu::Operations {
            load: wgpu::LoadOp::Clear(wgpu::Color { r: paper, g: paper, b: paper, a: 1.0 }),
            store: wgpu::StoreOp::Store,
        };
        let color_attachments =
            &[Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })];
        let mut pass = encoder
            .begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() });
        if !shown.is_empty() {
            pass.set_pipeline(&self.pipeline);
            pass.set_vertex_buffer(0, quads.slice(..));
        }
        for (index, (image, _)) in (0..).zip(&shown) {
            pass.set_bind_group(0, &self.textures[&image.version()].1, &[]);
            pass.draw(0..4, index..index + 1);
        }
        drop(pass);
        self.gpu.queue.submit([encoder.finish()]);
        self.gpu.queue.present(target);
        self.gpu.check()
    }

    /// `None` if this frame has to be skipped.
    fn next_target(&mut self, size: PixelSize) -> Result<Option<wgpu::SurfaceTexture>> {
        if self.configured.replace(size) != Some(size) {
            (self.configuration.width, self.configuration.height) = size.to_tuple();
            self.surface.configure(&self.gpu.device, &self.configuration);
        }
        self.gpu.check()?;
        match self.surface.get_current_texture() {
            CurrentSurfaceTexture::Success(target) | CurrentSurfaceTexture::Suboptimal(target) => {
                return Ok(Some(target));
            }
            // The window is drawn again when it comes back into sight.
            CurrentSurfaceTexture::Occluded => {}
            CurrentSurfaceTexture::Timeout => self.window.request_redraw(),
            CurrentSurfaceTexture::Outdated => {
                self.configured = None;
                self.window.request_redraw();
            }
            CurrentSurfaceTexture::Lost | CurrentSurfaceTexture::Validation => {
                bail!("the GPU has lost the window")
            }
        }
        Ok(None)
    }

    fn upload(&mut self, image: &Arc<Pixmap>) {
        let Gpu { device, queue, .. } = &self.gpu;
        self.textures.entry(image.version()).or_insert_with(|| {
            let description = wgpu::TextureDescriptor {
                label: None,
                size: wgpu::Extent3d {
                    width: image.size().width,
                    height: image.size().height,
                    depth_or_array_layers: 1,
                },
                mip_level_count: 1,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format: TextureFormat::Bgra8Unorm,
                usage: wgpu::TextureUsages::TEXTURE_BINDING,
                view_formats: &[],
                texture_binding_view_dimension: None,
            };
            let texture = device.create_texture_with_data(
                queue,
                &description,
                Default::default(),
                bytemuck::cast_slice(image.pixels()),
            );
            let view = texture.create_view(&Default::default());
            let entries = &[
                wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::TextureView(&view) },
                wgpu::BindGroupEntry { binding: 1, resource: wgpu::BindingResource::Sampler(&self.sampler) },
            ];
            let layout = &self.pipeline.get_bind_group_layout(0);
            (
                Arc::downgrade(image),
                device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries }),
            )
        });
    }
}

fn quad(sprite: &Sprite, frame: &Frame) -> Quad {
    let clip = sprite.clip.to_f64();
    [frame.area().to_f64(), sprite.place].map(|whole: ScreenRect| {
        let share =
            clip.translate(-whole.min.to_vector()).scale(1.0 / whole.width(), 1.0 / whole.height()).to_f32();
        [share.min.x, share.min.y, share.max.x, share.max.y]
    })
}
