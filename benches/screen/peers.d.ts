// Stands in for the peers' packages when the pages are checked, so that the tests need not install them.
// deno-lint-ignore-file no-explicit-any
export const Excalidraw: any, Tldraw: any, CameraRecordType: any, createTLStore: any;
export const defaultBindingUtils: any, defaultShapeUtils: any, getAssetUrls: any, createRoot: any, jsx: any;
export const diffRecord: any, getTlsyncProtocolVersion: any, TLSocketRoom: any, WebSocket: any, WebSocketServer: any;
export const b64Vecs: any, createTLSchema: any, InstancePresenceRecordType: any;
