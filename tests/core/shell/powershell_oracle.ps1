# Reads a JSON list of scripts, and prints what PowerShell's own parser finds in each. Runs none.
using namespace System.Management.Automation.Language

function Format-Word($node) {
  if ($node -is [CommandParameterAst]) {
    if ($node.Argument) { return "-$($node.ParameterName):$(Format-Word $node.Argument)" }
    return "-$($node.ParameterName)"
  }
  if ($node -is [StringConstantExpressionAst]) { return $node.Value }
  if ($node -is [ConstantExpressionAst]) { return $node.Extent.Text }
  if ($node -is [ArrayLiteralAst]) { return ($node.Elements | ForEach-Object { Format-Word $_ }) -join ',' }
  return '?'
}

$results = foreach ($script in [Console]::In.ReadToEnd() | ConvertFrom-Json) {
  $errors = $null
  $tree = [Parser]::ParseInput($script, [ref]$null, [ref]$errors)
  $commands = foreach ($command in $tree.FindAll({ $args[0] -is [CommandAst] }, $true)) {
    ConvertTo-Json @($command.CommandElements | ForEach-Object { Format-Word $_ }) -Compress
  }
  $files = foreach ($redirect in $tree.FindAll({ $args[0] -is [FileRedirectionAst] }, $true)) {
    Format-Word $redirect.Location
  }
  @{
    valid = $errors.Count -eq 0
    commands = @($commands)
    files = @($files)
  }
}
ConvertTo-Json @($results) -Depth 5 -EscapeHandling EscapeNonAscii
