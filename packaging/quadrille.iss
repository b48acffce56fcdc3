; For Inno Setup 6. scripts/installer defines Version and Files.

[Setup]
AppId=quadrille
AppName=quadrille
AppVersion={#Version}
DefaultDirName={autopf}\quadrille
DisableProgramGroupPage=yes
PrivilegesRequired=lowest
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
ChangesAssociations=yes
OutputBaseFilename=quadrille-{#Version}-windows-setup

[Files]
Source: "{#Files}\*"; DestDir: "{app}"; Flags: ignoreversion recursesubdirs

[Icons]
Name: "{autoprograms}\quadrille"; Filename: "{app}\quadrillew.exe"

; A double click opens a board, and "Open with" offers quadrille for a PDF.
[Registry]
Root: HKA; Subkey: "Software\Classes\.quad"; ValueType: string; ValueData: "quadrille.board"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\.pdf\OpenWithProgids"; ValueType: string; ValueName: "quadrille.board"; ValueData: ""; Flags: uninsdeletevalue
Root: HKA; Subkey: "Software\Classes\quadrille.board"; ValueType: string; ValueData: "quadrille board"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\quadrille.board\shell\open\command"; ValueType: string; ValueData: """{app}\quadrillew.exe"" ""%1"""
