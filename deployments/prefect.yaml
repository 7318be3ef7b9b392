# The deployments of `dlorg watch`, for a work pool whose workers have dlorg installed and share the workspace's disk:
#
#   export DLORG_LAKE=/data/lake DLORG_WORKSPACE=/data/workspace DLORG_WORK_POOL=dlorg
#   export DLORG_CONFIG=/data/dlorg.toml  # if you have settings; the workers must see it at this path
#   prefect --no-prompt deploy --prefect-file deployments/prefect.yaml --all
#
# Do this once for each lake. Each gets deployments and triggers of its own.
name: dlorg

build:
  - dlorg_deployments.naming.identify_lake:
      id: this
      lake: "{{ $DLORG_LAKE }}"
      workspace: "{{ $DLORG_WORKSPACE }}"
  - dlorg_deployments.naming.find_settings:
      id: settings

pull:
  - prefect.deployments.steps.set_working_directory:
      directory: "."  # the flows come from the installed package, so no code is fetched

definitions:
  work_pool: &work_pool
    name: "{{ $DLORG_WORK_POOL }}"
  where: &where
    lake: "{{ this.lake }}"
    workspace: "{{ this.workspace }}"
    config: "{{ settings.config }}"

deployments:
  - name: "check-{{ this.name }}"
    description: Lists the lake, and calls for a reorganization if it has changed.
    entrypoint: dlorg_flows.watch.check
    work_pool: *work_pool
    parameters: *where
    schedules:
      - interval: 60

  - name: "reorganize-{{ this.name }}"
    description: Brings the catalog up to date with the lake.
    entrypoint: dlorg_flows.reorganize.reorganize
    work_pool: *work_pool
    parameters:
      <<: *where
      inherit: true
    triggers:
      - type: event
        name: "changed-{{ this.name }}"
        description: Reorganizes the lake when its check emits dlorg.lake.changed.
        expect: [dlorg.lake.changed]
        match:
          prefect.resource.id: "{{ this.resource }}"
      - type: event
        name: "notified-{{ this.name }}"
        description: Reorganizes the lake when a job that names no lake emits dlorg.lake.changed.
        expect: [dlorg.lake.changed]
        match:
          prefect.resource.id: "!dlorg.lake.*"

  - name: "optimize-{{ this.name }}"
    description: Searches for a better catalog, and publishes it only for a clear gain.
    entrypoint: dlorg_flows.reorganize.reorganize
    work_pool: *work_pool
    parameters:
      <<: *where
      mode: deep
      inherit: true
    schedules:
      - cron: "0 3 * * 0"
