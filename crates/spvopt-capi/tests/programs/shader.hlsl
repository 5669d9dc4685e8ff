// Resources travel in a struct and through a call, which only legalization makes valid.
Texture2D picture : register(t0);
SamplerState smooth : register(s1);

struct Material {
  Texture2D image;
  SamplerState state;
};

float4 shade(Material material, float2 at) { return material.image.Sample(material.state, at); }

float4 main(float2 at : TEXCOORD0) : SV_Target {
  Material material = {picture, smooth};
  float4 sum = 0;
  [unroll] for (int tap = 0; tap < 3; tap++) sum += shade(material, at + 0.01 * tap);
  return sum;
}
