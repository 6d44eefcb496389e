name: Set up bubblewrap
description: Installs bubblewrap and lets it make user namespaces, which Ubuntu restricts by default
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        sudo apt-get update -qq
        sudo apt-get install -y -qq bubblewrap
        sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
